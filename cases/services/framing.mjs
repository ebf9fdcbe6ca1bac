// @host node
// @expect assertion
// TCP keeps no borders between writes: a chunk may hold a part of a line, or two lines.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const commands = [];
const server = createServer((socket) => {
  server.close();
  socket.on("data", (chunk) => commands.push(`${chunk}`.trim()));
});
await once(server.listen(0), "listening");

const client = connect(server.address().port, "127.0.0.1").resume();
client.write("get a\n");
client.end("get b\n");
await once(client, "close");
console.assert(commands.join() === "get a,get b", "each command is read whole");
