// Belief: Microtasks run when the task ends.
// They run whenever a callback returns to an empty stack, which can be many times in one task
// (`checkpoint-after-callback`). Both of these listeners belong to one task.
// @refuted possible "second listener" before "microtask"
// @claim output "first listener", "microtask", "second listener"
addEventListener("message", () => {
  console.log("first listener");
  queueMicrotask(() => console.log("microtask"));
});
addEventListener("message", () => console.log("second listener"));
postMessage("");
