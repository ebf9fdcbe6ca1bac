// @host node
// @claim output "first", "second", "microtask"
process.once("beforeExit", () => {
  console.log("first");
  queueMicrotask(() => console.log("microtask"));
});
process.once("beforeExit", () => console.log("second"));
