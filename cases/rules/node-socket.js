// @host node
// @claim possible output "ab", "immediate", "end"
// @claim possible output "a", "immediate", "b", "end"
// @claim possible output "ab", "end", "immediate"
// @claim always "a" before "b"
const net = require("node:net");

const server = net.createServer((socket) => {
  socket.once("data", () => setImmediate(() => console.log("immediate")));
  socket.on("data", (chunk) => console.log(`${chunk}`));
  socket.on("end", () => console.log("end"));
  // Once both ends have shut down, one read may bring the data and its end.
  socket.end();
  server.close();
});
server.listen(0, () => net.connect(server.address().port, "127.0.0.1").end("ab"));
