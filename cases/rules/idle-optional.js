// @claim possible "a minute later" before "idle"
requestIdleCallback(() => console.log("idle"));
setTimeout(() => console.log("a minute later"), 60_000);
