// @claim always "message" before "idle"
// @claim possible "idle" before "timer"
requestIdleCallback(() => console.log("idle"));
setTimeout(() => console.log("timer"));
onmessage = () => console.log("message");
postMessage("");
