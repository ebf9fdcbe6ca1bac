// Belief: The loop runs one task a turn.
// It never empties a queue in one go. Each task has its own checkpoint, and another queue may be served before the
// next (`loop-turn`).
// @claim always "microtask" before "second timer"
// @claim possible output "first timer", "microtask", "message", "second timer"
setTimeout(() => {
  console.log("first timer");
  queueMicrotask(() => console.log("microtask"));
});
setTimeout(() => console.log("second timer"));
onmessage = () => console.log("message");
postMessage("");
