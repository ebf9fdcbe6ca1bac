// @host node
// @claim terminates
// What follows the last line feed is kept for the next chunk.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const commands = [];
const server = createServer((socket) => {
  server.close();
  let rest = "";
  socket.on("data", (chunk) => {
    const lines = `${rest}${chunk}`.split("\n");
    rest = lines.pop();
    commands.push(...lines);
  });
});
await once(server.listen(0), "listening");

const client = connect(server.address().port, "127.0.0.1").resume();
client.write("get a\n");
client.end("get b\n");
await once(client, "close");
console.assert(commands.join() === "get a,get b", "each command is read whole");
