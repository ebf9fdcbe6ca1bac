// @claim output "made", "pull", "got 1", "pull", "got 2", "timer"
let count = 0;
const source = { pull: (controller) => (console.log("pull"), controller.enqueue(++count)) };
const reader = new ReadableStream(source, { highWaterMark: 0 }).getReader();
setTimeout(() => console.log("timer"));
(async () => {
  for (let reads = 0; reads < 2; reads++) console.log("got", (await reader.read()).value);
})();
console.log("made");
