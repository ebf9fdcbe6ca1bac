// @claim always "same frame" before "next frame"
// @claim possible output "same frame", "timer", "next frame"
requestAnimationFrame(() => {
  requestAnimationFrame(() => console.log("next frame"));
  setTimeout(() => console.log("timer"));
});
requestAnimationFrame(() => console.log("same frame"));
