// @claim output "first"
const worker = new Worker("_echoing.js");
worker.onmessage = ({ data }) => {
  console.log(data);
  worker.terminate();
};
worker.postMessage("first");
worker.postMessage("second");
