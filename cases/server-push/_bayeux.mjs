// The core of a Bayeux server. Each client has a queue, which fills whether or not a `connect` is being held.
import { resumeAll, suspend } from "./_suspend.mjs";

const clients = new Map();

async function reply({ channel, clientId, subscription, data }) {
  if (channel === "/meta/handshake") {
    clientId = `client-${clients.size + 1}`;
    clients.set(clientId, { subscriptions: new Set(), queue: [] });
    return [{ channel, clientId, successful: true }];
  }
  const client = clients.get(clientId);
  if (!client) return [{ channel, successful: false, error: "402::Unknown client" }];
  if (channel === "/meta/connect") {
    if (client.queue.length === 0) await suspend();
    return [{ channel, successful: true }, ...client.queue.splice(0)];
  }
  if (channel === "/meta/subscribe") {
    client.subscriptions.add(subscription);
  } else {
    for (const { subscriptions, queue } of clients.values()) {
      if (subscriptions.has(channel)) queue.push({ channel, data });
    }
    resumeAll();
  }
  return [{ channel, successful: true }];
}

export default { fetch: async (request) => Response.json(await reply(await request.json())) };
