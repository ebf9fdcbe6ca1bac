// @claim possible "background" before "timer"
// @claim possible "timer" before "blocking"
setTimeout(() => console.log("timer"));
scheduler.postTask(() => console.log("blocking"), { priority: "user-blocking" });
scheduler.postTask(() => console.log("background"), { priority: "background" });
