// @host node
// @claim possible output "timeout", "immediate"
// @claim possible output "immediate", "timeout"
setTimeout(() => console.log("timeout"), 3);
const start = Date.now();
while (Date.now() - start < 3);
setImmediate(() => console.log("immediate"));
