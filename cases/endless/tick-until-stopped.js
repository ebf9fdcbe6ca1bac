// Infinitely many outcomes, and one pattern: `tick`* `stop`.
// @claim eventually "stop"
// @claim terminates
const ticking = setInterval(() => console.log("tick"), 100);
fetch("/done").then(() => {
  clearInterval(ticking);
  console.log("stop");
});
