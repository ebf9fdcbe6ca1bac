// @host node
// @expect assertion
// Another request may come between a request's head and its body.
import { once } from "node:events";
import { createServer } from "node:http";

let user;
const server = createServer((request, response) => {
  user = request.headers.user;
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
