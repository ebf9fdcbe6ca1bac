// Belief: Each iteration of Node's loop begins with its timers.
// It ends with them, after one extra pass before the first iteration (`node-phases`). So an iteration that starts at
// all runs its timers, even one that is `unref`ed. If timers came first, the loop would end before this one.
// @host node
// @refuted never "timer"
// @claim output "immediate", "timer"
setImmediate(() => {
  console.log("immediate");
  setTimeout(() => console.log("timer"), 1).unref();
  const start = Date.now();
  while (Date.now() - start < 10);
});
