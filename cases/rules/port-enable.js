// @claim output "starting", "hello"
const { port1, port2 } = new MessageChannel();
port2.addEventListener("message", (event) => console.log(event.data));
port1.postMessage("hello");
setTimeout(() => (console.log("starting"), port2.start()), 100);
