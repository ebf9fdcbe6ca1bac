// The chat over an EventSource. The browser reconnects by itself, and sends the id of the last event. That is the
// cursor, so the page needs none of its own.
//
// @server ./_chat-events.mjs
// @claim output "hello", "bye"
// @claim terminates
const source = new EventSource("/numbered");
source.onmessage = ({ data }) => {
  console.log(data);
  if (data === "bye") source.close();
};

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

await talk();
