// A server in the style of continuations: `suspend` unwinds the handler, and on resuming it is run again from the top.
import { resumeAll, suspend } from "./_suspend.mjs";

const messages = [];
const RETRY = Symbol("retry");

// One request both says something and waits for what others have said since.
function handle({ from, say, seen }, isResumed) {
  if (say) {
    // The fault: this should be `if (say && !isResumed)`.
    messages.push({ from, say });
    resumeAll();
  }
  const news = messages.slice(seen).filter((message) => message.from !== from);
  return news.length || isResumed ? news.map((message) => message.say) : RETRY;
}

export default {
  async fetch(request) {
    if (request.method === "GET") return Response.json(messages.map((message) => message.say));
    const fields = await request.json();
    let news = handle(fields, false);
    if (news === RETRY) {
      await suspend();
      news = handle(fields, true);
    }
    return Response.json(news);
  },
};
