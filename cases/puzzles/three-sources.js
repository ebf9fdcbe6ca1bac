// Timers, messages and frames wait in separate queues, and the browser may pick any of them.
// @claim always "microtask" before /timer|message|frame/
// @claim possible "frame" before "timer"
// @refuted always "message" before "timer"
setTimeout(() => console.log("timer"), 0);
requestAnimationFrame(() => console.log("frame"));
onmessage = () => console.log("message");
postMessage(null, "*");
queueMicrotask(() => console.log("microtask"));
