// Belief: `process.nextTick` always beats promises.
// Not from inside a microtask: that queue is emptied before Node looks at the ticks again (`node-drain`).
// @host node
// @refuted always "tick" before "promise"
queueMicrotask(() => {
  process.nextTick(() => console.log("tick"));
  Promise.resolve().then(() => console.log("promise"));
});
