// Racing a request against a settled promise only asks whether it has ended. The response needs a task.
// @claim starves
// @claim never "loaded"
const request = fetch("/config");
const waiting = Symbol("waiting");
while ((await Promise.race([request, waiting])) === waiting);
console.log("loaded");
