// A checkpoint runs until its queue is empty, so this timer never gets a turn.
// @claim starves
// @claim never "timer"
setTimeout(() => console.log("timer"), 0);

function again() {
  Promise.resolve().then(again);
}
again();
