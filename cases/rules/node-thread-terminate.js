// @host node
// @claim possible output "first", "exit 1"
// @claim possible output "first", "second", "exit 1"
// @claim possible output "first", "second", "exit 0"
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
if (isMainThread) {
  const worker = new Worker(__filename).on("exit", (code) => console.log("exit", code));
  worker.on("message", console.log).once("message", () => worker.terminate());
} else {
  parentPort.postMessage("first");
  parentPort.postMessage("second");
}
