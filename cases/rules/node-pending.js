// @host node
// @claim always "finish" before "immediate"
const net = require("node:net");

const server = net.createServer(() => server.close());
server.listen(0, () => {
  const socket = net.connect(server.address().port, "127.0.0.1", () => {
    setImmediate(() => console.log("immediate"));
    socket.end(() => console.log("finish"));
  });
});
