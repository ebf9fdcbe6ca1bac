// The stack never overflows: each call waits in the heap.
// @expect microtask-starvation
// @claim never "timer"
setTimeout(() => console.log("timer"));
async function again() {
  await null;
  await again();
}
again();
