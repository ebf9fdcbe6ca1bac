// @claim output "1", "all", "2"
Promise.all([Promise.resolve(), "plain"]).then(() => console.log("all"));
(async () => { for (let n = 1; n <= 2; n++) console.log(await n); })();
