// @claim starves
// @claim never "ready"
let ready = false;
queueMicrotask(() => (ready = true));
while (!ready);
console.log("ready");
