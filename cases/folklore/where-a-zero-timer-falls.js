// Belief: `setTimeout(f, 0)` comes after a message, and before a frame or an idle callback.
// That is the usual order, but each pair can go either way (`loop-pick-queue`).
// @refuted always "message" before "timer"
// @refuted always "timer" before "frame"
// @refuted always "timer" before "idle"
setTimeout(() => console.log("timer"), 0);
requestAnimationFrame(() => console.log("frame"));
requestIdleCallback(() => console.log("idle"));
onmessage = () => console.log("message");
postMessage("");
