// Belief: All events wait in one queue, in order of arrival.
// Each source has a queue of its own, and the loop picks among them freely (`loop-pick-queue`). The window's message
// is queued first here, and can still come second.
// @refuted always "window" before "port"
const { port1, port2 } = new MessageChannel();
onmessage = () => console.log("window");
port1.onmessage = () => console.log("port");
postMessage("");
port2.postMessage("");
