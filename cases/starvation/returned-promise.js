// Each round keeps one more promise waiting for the next.
// @expect microtask-starvation
// @claim never "timer"
setTimeout(() => console.log("timer"));
(function again() {
  return Promise.resolve().then(again);
})();
