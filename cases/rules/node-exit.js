// @host node
// @claim output "beforeExit", "revived", "exit 3"
// @expect exit-status
process.on("beforeExit", () => {
  console.log("beforeExit");
  setImmediate(() => {
    console.log("revived");
    process.nextTick(() => console.log("dropped"));
    process.exit(3);
  });
});
process.on("exit", (code) => console.log("exit", code));
