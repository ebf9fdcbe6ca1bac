// The faulty twin of events-chat.mjs: its events have no ids. All is well while the first connection lasts. But the
// next one has no `Last-Event-ID`, so the server starts from the beginning.
//
// @server ./_chat-events.mjs
// @claim possible output "hello", "bye"
// @claim possible output "hello", "hello"
// @refuted eventually "bye"
let count = 0;
const source = new EventSource("/plain");
source.onmessage = ({ data }) => {
  console.log(data);
  if (++count === 2) source.close();
};

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

await talk();
