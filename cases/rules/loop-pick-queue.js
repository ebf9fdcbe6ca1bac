// @claim possible "window" before "port"
// @claim possible "port" before "window"
const { port1, port2 } = new MessageChannel();
onmessage = port2.onmessage = (event) => console.log(event.data);
postMessage("window");
port1.postMessage("port");
