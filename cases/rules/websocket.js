// @server ./_pusher.mjs
// @claim output "open", "one", "close 1000"
const ws = new WebSocket("/echo");
ws.onopen = () => {
  console.log("open");
  ws.send("one");
  ws.send("two");
};
ws.onmessage = ({ data }) => {
  console.log(data);
  ws.close(1000);
};
ws.onclose = ({ code }) => console.log("close", code);
