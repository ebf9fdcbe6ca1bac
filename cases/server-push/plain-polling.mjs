// For contrast, no push at all: ask every 5 s. In two quiet minutes that is up to 24 requests which bring nothing,
// where a poll held for 30 s makes 4, and a message would still wait up to 5 s to be fetched. Each poll is awaited, so
// a slow network makes for fewer of them and they never pile up.
//
// @respond /messages 200 []
// @claim possible output "24 requests wasted"
// @claim possible output "2 requests wasted"
// @claim invariant wasted <= 24
// @claim terminates
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Never reached here. It keeps the states finite under --strict, where the end may come any time late.
const GIVE_UP = 30;

let wasted = 0;
let isOver = false;
setTimeout(() => (isOver = true), 2 * 60_000);

for (await sleep(5000); !isOver && wasted < GIVE_UP; await sleep(5000)) {
  const response = await fetch("/messages");
  const messages = await response.json();
  if (messages.length === 0) wasted++;
}
console.log(wasted, "requests wasted");
