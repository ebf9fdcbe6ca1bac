// @claim output "before"
const { port1, port2 } = new MessageChannel();
port2.onmessage = (event) => console.log(event.data);
port1.postMessage("before");
port1.close();
port1.postMessage("after");
