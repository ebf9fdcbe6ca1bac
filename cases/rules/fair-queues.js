// @claim terminates
const { port1, port2 } = new MessageChannel();
let done = false;
port2.onmessage = () => done || port1.postMessage("again");
onmessage = () => (done = true);
port1.postMessage("go");
postMessage("stop");
