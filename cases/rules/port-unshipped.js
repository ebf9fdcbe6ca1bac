// @quirks none
// @claim output "1", "2", "3"
const [a, b] = [new MessageChannel(), new MessageChannel()];
a.port2.onmessage = b.port2.onmessage = (event) => console.log(event.data);
a.port1.postMessage(1);
b.port1.postMessage(2);
a.port1.postMessage(3);
