// Belief: Task queues have fixed priorities.
// No source is sure to beat another: each of these can come first (`loop-pick-queue`).
// @refuted always "message" before "timer"
// @refuted always "timer" before "message"
setTimeout(() => console.log("timer"));
onmessage = () => console.log("message");
postMessage("");
