// @host node
// @claim output "immediate", "close", "next immediate"
const { port1 } = new MessageChannel();
port1.on("close", () => console.log("close"));
port1.close();
setImmediate(() => {
  console.log("immediate");
  setImmediate(() => console.log("next immediate"));
});
