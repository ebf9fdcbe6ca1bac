// @quirks none
// @claim output "called", "result", "microtask"
Promise.try(async () => console.log("called")).then(() => console.log("result"));
queueMicrotask(() => console.log("microtask"));
