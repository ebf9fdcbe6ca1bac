// Keeps every message. A poll says how many it has seen, and is suspended only if there are no more.
import { resumeAll, suspend } from "./_suspend.mjs";

const messages = [];

export default {
  async fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/say") {
      messages.push(await request.text());
      resumeAll();
      return new Response(null, { status: 204 });
    }
    const seen = Number(searchParams.get("seen"));
    if (seen === messages.length) await suspend();
    return Response.json(messages.slice(seen));
  },
};
