// A long chain of microtasks delays the timer, and does not starve it.
// @claim never starves
// @claim output "chain ended", "timer"
setTimeout(() => console.log("timer"), 0);

let left = 100_000;
function again() {
  if (--left > 0) Promise.resolve().then(again);
  else console.log("chain ended");
}
again();
