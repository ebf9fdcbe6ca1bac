// @claim possibly "copied" before "timer"
// @claim possibly "timer" before "copied"
navigator.clipboard.writeText("text").then(
  () => console.log("copied"),
  () => console.log("not allowed"),
);
setTimeout(() => console.log("timer"), 10);
