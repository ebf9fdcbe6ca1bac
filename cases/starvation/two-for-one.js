// The queue doubles, so it is never the same twice.
// @expect microtask-starvation
// @claim never "timer"
setTimeout(() => console.log("timer"));
(function split() {
  queueMicrotask(split);
  Promise.resolve().then(split);
})();
