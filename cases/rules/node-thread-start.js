// @host node
// @claim always "immediate" before "timer"
// @claim possible output "online", "immediate", "timer"
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
if (isMainThread) {
  new Worker(__filename).on("online", () => console.log("online")).on("message", console.log);
} else {
  setTimeout(() => parentPort.postMessage("timer"));
  setImmediate(() => parentPort.postMessage("immediate"));
}
