// The chat over a WebSocket. A socket keeps its messages in order, but nothing carries over to the next socket. So the
// page says how many it has seen each time that it connects.
//
// @server ./_chat-socket.mjs
// @claim output "hello", "bye"
// @claim terminates
let seen = 0;

function listen() {
  const ws = new WebSocket("/chat");
  ws.onopen = () => ws.send(seen);
  ws.onmessage = ({ data }) => {
    console.log(data);
    seen++;
  };
  ws.onclose = () => seen < 2 && listen();
}

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

listen();
await talk();
