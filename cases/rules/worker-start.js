// @claim possible "a minute later" before "echo"
// @claim eventually "echo"
const worker = new Worker("_echoing.js");
worker.onmessage = ({ data }) => console.log(data);
worker.postMessage("echo");
setTimeout(() => console.log("a minute later"), 60_000);
