// @claim output "1", "a", "2", "b", "3"
const letters = (async function* () { yield "a"; yield "b"; })();
letters.next().then(({ value }) => console.log(value));
letters.next().then(({ value }) => console.log(value));
(async () => { for (let n = 1; n <= 3; n++) console.log(await n); })();
