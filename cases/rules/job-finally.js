// The numbers count rounds of microtasks.
// @claim output "finally", "1", "2", "3", "next link", "4"
Promise.resolve().finally(() => console.log("finally")).then(() => console.log("next link"));
(async () => { for (let n = 1; n <= 4; n++) console.log(await n); })();
