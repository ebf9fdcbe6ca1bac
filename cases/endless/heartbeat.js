// The count is printed and never tested, so the search can leave it out and decide every claim.
// @claim eventually "connected"
// @claim never /error/
// @claim possible "beat 3" before "connected"
// @refuted terminates
let beats = 0;
setInterval(() => console.log(`beat ${++beats}`), 1000);
fetch("/connect").then(() => console.log("connected"));
