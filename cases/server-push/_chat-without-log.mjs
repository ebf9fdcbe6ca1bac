// Hands each message to the polls that are suspended at that moment, and keeps nothing.
import { resumeAll, suspend } from "./_suspend.mjs";

const inboxes = new Set();

export default {
  async fetch(request) {
    if (new URL(request.url).pathname === "/say") {
      const message = await request.text();
      for (const inbox of inboxes) inbox.push(message);
      resumeAll();
      return new Response(null, { status: 204 });
    }
    const inbox = [];
    inboxes.add(inbox);
    await suspend();
    inboxes.delete(inbox);
    return Response.json(inbox);
  },
};
