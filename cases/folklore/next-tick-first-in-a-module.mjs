// Belief: At the top of a file, at least, `process.nextTick` beats promises.
// Not in an ES module, whose body may already run inside a microtask (`node-start`).
// @host node
// @refuted always "tick" before "promise"
process.nextTick(() => console.log("tick"));
Promise.resolve().then(() => console.log("promise"));
