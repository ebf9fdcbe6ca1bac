// @claim output "first", "microtask", "second", "timer"
requestAnimationFrame(() => {
  console.log("first");
  setTimeout(() => console.log("timer"));
  queueMicrotask(() => console.log("microtask"));
});
requestAnimationFrame(() => console.log("second"));
