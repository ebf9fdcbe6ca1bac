// @claim output "return value", "return await", "return promise"
const done = Promise.resolve();
(async () => done)().then(() => console.log("return promise"));
(async () => await done)().then(() => console.log("return await"));
(async () => 1)().then(() => console.log("return value"));
