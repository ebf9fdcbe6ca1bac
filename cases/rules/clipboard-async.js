// @claim possible "copied" before "timer"
// @claim possible "timer" before "copied"
// @claim possible "not allowed"
navigator.clipboard.writeText("text").then(
  () => console.log("copied"),
  () => console.log("not allowed"),
);
setTimeout(() => console.log("timer"), 10);
