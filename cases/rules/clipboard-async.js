// @claim possible "copied" before "timer"
// @claim possible "timer" before "copied"
navigator.clipboard.writeText("text").then(
  () => console.log("copied"),
  () => console.log("not allowed"),
);
setTimeout(() => console.log("timer"), 10);
