// Keeps every message. A stream gets those after its `Last-Event-ID`, and then ends, as it may at any time behind a
// proxy. Only the events of /numbered have ids.
const messages = [];
const waiting = new Set();

function serve() {
  for (const stream of waiting) {
    const { controller, seen, isNumbered } = stream;
    if (seen >= messages.length) continue;
    for (let at = seen; at < messages.length; at++)
      controller.enqueue(`${isNumbered ? `id: ${at + 1}\n` : ""}data: ${messages[at]}\n\n`);
    controller.close();
    waiting.delete(stream);
  }
}

export default {
  async fetch(request) {
    if (request.method === "POST") {
      messages.push(await request.text());
      serve();
      return new Response(null, { status: 204 });
    }
    const stream = { seen: Number(request.headers.get("last-event-id")), isNumbered: request.url.endsWith("/numbered") };
    const body = new ReadableStream({
      start(controller) {
        waiting.add(Object.assign(stream, { controller }));
        serve();
      },
      cancel: () => waiting.delete(stream),
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  },
};
