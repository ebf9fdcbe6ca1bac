// @claim possible output "window", "port"
// @claim possible output "port", "window"
const { port1, port2 } = new MessageChannel();
onmessage = () => console.log("window");
port1.onmessage = () => console.log("port");
postMessage(0);
port2.postMessage(0);
