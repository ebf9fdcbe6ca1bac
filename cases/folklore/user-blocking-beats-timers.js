// Belief: A `user-blocking` task beats timers.
// Priorities rank only the scheduler's own tasks (`sched-vs-loop`).
// @refuted always "user-blocking" before "timer"
// @claim always "user-blocking" before "background"
scheduler.postTask(() => console.log("background"), { priority: "background" });
scheduler.postTask(() => console.log("user-blocking"), { priority: "user-blocking" });
setTimeout(() => console.log("timer"));
