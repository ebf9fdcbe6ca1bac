// Keeps every message. A socket says how many it has seen, or "now", and gets the next. Then the server closes it, as a
// proxy or a restart may at any time.
const messages = [];
const waiting = new Map();

function serve() {
  for (const [ws, seen] of waiting) {
    if (seen >= messages.length) continue;
    ws.send(messages[seen]);
    ws.close(1001);
    waiting.delete(ws);
  }
}

export default {
  async fetch(request) {
    messages.push(await request.text());
    serve();
    return new Response(null, { status: 204 });
  },
  websocket: {
    message(ws, seen) {
      waiting.set(ws, seen === "now" ? messages.length : Number(seen));
      serve();
    },
    close: (ws) => waiting.delete(ws),
  },
};
