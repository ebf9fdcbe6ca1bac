// Belief: `return promise` and `return await promise` take the same time.
// To return a promise takes a further microtask, which calls its `then` (`job-thenable`). The function that is called
// first finishes second.
// @refuted always "return" before "return await"
const promise = Promise.resolve();
(async () => promise)().then(() => console.log("return"));
(async () => await promise)().then(() => console.log("return await"));
