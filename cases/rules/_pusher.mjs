const headers = { "content-type": "text/event-stream" };

export default {
  fetch(request) {
    if (request.url.endsWith("/letters")) return new Response(ReadableStream.from(["a", "b"]));
    const id = Number(request.headers.get("last-event-id")) + 1;
    return id > 2 ? new Response(null, { status: 204 }) : new Response(`id: ${id}\ndata: event ${id}\n\n`, { headers });
  },
  websocket: { message: (ws, data) => ws.send(data) },
};
