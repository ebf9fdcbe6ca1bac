// @host node
// @claim output "caught", "second", "tick"
process.on("uncaughtException", () => console.log("caught"));
setImmediate(() => {
  process.nextTick(() => console.log("tick"));
  throw new Error("first");
});
setImmediate(() => console.log("second"));
