// Ticks and promises take turns, and the loop never gets one.
// @expect microtask-starvation
// @claim never "timer"
// @host node
let rounds = 0;
setImmediate(() => console.log("timer"));
(function spin() {
  rounds++;
  process.nextTick(() => Promise.resolve().then(spin));
})();
