// @host node
// @claim possible output "ab"
// @claim possible output "a", "b"
// @claim always "a" before "b"
const net = require("node:net");

const server = net.createServer((socket) => {
  socket.on("data", (chunk) => console.log(`${chunk}`));
  server.close();
});
server.listen(0, () => net.connect(server.address().port, "127.0.0.1").end("ab"));
