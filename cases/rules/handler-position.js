// A handler that is replaced keeps its place among the listeners.
// @claim output "second handler", "listener"
onmessage = () => console.log("first handler");
addEventListener("message", () => console.log("listener"));
onmessage = () => console.log("second handler");
postMessage("hello");
