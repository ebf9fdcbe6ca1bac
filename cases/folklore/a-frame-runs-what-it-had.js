// Belief: A frame runs only the callbacks that it had at its start.
// One that is requested during a frame waits for the next, so a task can come first (`raf-snapshot`).
// @claim always "same frame" before "timer"
// @claim always "same frame" before "next frame"
// @claim possible "timer" before "next frame"
requestAnimationFrame(() => {
  requestAnimationFrame(() => console.log("next frame"));
  setTimeout(() => console.log("timer"));
});
requestAnimationFrame(() => console.log("same frame"));
