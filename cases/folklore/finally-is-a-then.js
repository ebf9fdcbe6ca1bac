// Belief: `finally` is one more `then`.
// It delays what follows by three rounds of microtasks, not one (`job-finally`).
// @refuted always "after one finally" before "after two thens"
const nothing = () => {};
Promise.resolve().finally(nothing).then(() => console.log("after one finally"));
Promise.resolve().then(nothing).then(nothing).then(() => console.log("after two thens"));
