// @host node
// @latency 100
// @claim output "too early", "reply", "too late"
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
if (isMainThread) {
  new Worker(__filename).on("message", console.log);
  setTimeout(() => console.log("too early"), 50);
  setTimeout(() => console.log("too late"), 1000);
} else {
  setTimeout(() => parentPort.postMessage("reply"), 200);
}
