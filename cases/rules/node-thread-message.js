// @host node
// @claim always "a1" before "a2"
// @claim possible output "a1", "b", "a2"
// @claim possible output "b", "a1", "a2"
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");
if (isMainThread) {
  const { port1, port2 } = new MessageChannel();
  new Worker(__filename, { workerData: port2, transferList: [port2] }).on("message", console.log);
  port1.on("message", console.log);
} else {
  parentPort.postMessage("a1");
  parentPort.postMessage("a2");
  workerData.postMessage("b");
}
