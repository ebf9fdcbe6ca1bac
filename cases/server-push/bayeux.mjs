// Publish and subscribe in the style of Bayeux, over two connections: one holds a `connect`, and the other carries
// everything else. The client waits for its subscription to be confirmed before it publishes, so it always hears its
// own message, once. But that message and the confirmation of its publishing travel apart, and either may be first.
//
// @server ./_bayeux.mjs
// @connections 2
// @claim always "subscribed" before "received hello"
// @claim eventually "received hello"
// @claim possible "published" before "received hello"
// @claim possible "received hello" before "published"
// @claim finally received.length === 1
// @claim terminates
async function send(message) {
  const response = await fetch("/cometd", { method: "POST", body: JSON.stringify(message) });
  const [reply, ...events] = await response.json();
  console.assert(reply.successful, reply.error);
  return { ...reply, events };
}

const received = [];
const { clientId } = await send({ channel: "/meta/handshake" });

async function connect() {
  while (received.length === 0) {
    const { events } = await send({ channel: "/meta/connect", clientId });
    for (const { data } of events) {
      received.push(data);
      console.log("received", data);
    }
  }
}

connect();
await send({ channel: "/meta/subscribe", clientId, subscription: "/chat" });
console.log("subscribed");
await send({ channel: "/chat", clientId, data: "hello" });
console.log("published");
