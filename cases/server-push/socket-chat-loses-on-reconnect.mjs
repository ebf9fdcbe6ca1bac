// The faulty twin of socket-chat.mjs: it subscribes to whatever is said from now on. What is said before the socket
// opens, or between two sockets, is lost. The page then waits on a quiet socket for ever.
//
// @server ./_chat-socket.mjs
// @claim possible output "hello", "bye"
// @claim possible output "hello"
// @refuted eventually "bye"
let last;

function listen() {
  const ws = new WebSocket("/chat");
  ws.onopen = () => ws.send("now");
  ws.onmessage = ({ data }) => console.log((last = data));
  ws.onclose = () => last !== "bye" && listen();
}

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

listen();
await talk();
