// @host node
// @claim possible output "printed", "posted"
// @claim possible output "posted", "printed"
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
if (isMainThread) {
  new Worker(__filename).on("message", console.log);
} else {
  console.log("printed");
  parentPort.postMessage("posted");
}
