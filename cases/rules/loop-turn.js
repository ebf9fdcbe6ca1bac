// @claim output "script", "first timer", "its microtask", "second timer"
setTimeout(() => {
  console.log("first timer");
  queueMicrotask(() => console.log("its microtask"));
});
setTimeout(() => console.log("second timer"));
console.log("script");
