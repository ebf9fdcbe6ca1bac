// @host node
// @claim possible output "result", "microtask", "exit 3"
// @claim possible output "result", "exit 3", "microtask"
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
if (isMainThread) {
  const worker = new Worker(__filename).on("exit", (code) => console.log("exit", code));
  worker.on("message", (message) => {
    console.log(message);
    queueMicrotask(() => console.log("microtask"));
  });
} else {
  parentPort.postMessage("result");
  process.exit(3);
}
