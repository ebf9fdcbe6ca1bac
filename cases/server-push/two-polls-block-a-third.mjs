// HTTP/1.1 once allowed a browser two connections to a host, and it now allows six. A held poll keeps one of them.
// Here two widgets each hold a poll, so the request that would wake them never leaves the browser. Nothing is busy
// and nothing fails: the page just waits. With `@connections 3`, or one poll shared by both, every run finishes.
// A POST could overtake the polls in Chromium, and so wake them on some runs.
//
// @server ./_held.mjs
// @connections 2
// @claim output "publishing"
// @refuted settles
const polls = ["chat", "prices"].map(async (widget) => {
  await fetch(`/poll/${widget}`);
  console.log(widget, "has news");
});

console.log("publishing");
await fetch("/publish");
console.log("published");
await Promise.all(polls);
