// @claim terminates
let done = false;
onmessage = () => done || postMessage("again");
postMessage("go");
setTimeout(() => (done = true), 10);
