// @host node
// @claim terminates
// Each request keeps its own user.
import { once } from "node:events";
import { createServer } from "node:http";

const server = createServer((request, response) => {
  const { user } = request.headers;
  let note = "";
  request.on("data", (chunk) => (note += chunk)).on("end", () => response.end(`${user}: ${note}`));
});
await once(server.listen(0), "listening");

async function post(user) {
  const response = await fetch(`http://127.0.0.1:${server.address().port}`, { method: "POST", headers: { user }, body: "!" });
  console.assert((await response.text()) === `${user}: !`, "a note is saved for its own user");
}
await Promise.all([post("ann"), post("bob")]);
server.close();
