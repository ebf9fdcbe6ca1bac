// @claim possible output "local", "shipped"
// @claim possible output "shipped", "local"
const first = new MessageChannel(), second = new MessageChannel();
first.port2.onmessage = () => {};
first.port1.postMessage("this message leaves with its port");
const moved = structuredClone(first.port2, { transfer: [first.port2] });
moved.onmessage = () => console.log("shipped");
second.port2.onmessage = () => console.log("local");
second.port1.postMessage("posted later");
