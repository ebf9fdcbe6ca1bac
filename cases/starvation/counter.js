// A counter that is only printed never repeats a state, and still steers nothing.
// @expect microtask-starvation
// @claim never "timer"
let attempts = 0;
setTimeout(() => console.log("timer"));
queueMicrotask(function retry() {
  console.log(`attempt ${++attempts}`);
  queueMicrotask(retry);
});
