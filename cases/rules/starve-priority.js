// @refuted eventually "background"
// @claim eventually "timer"
// @claim never starves
scheduler.postTask(() => console.log("background"), { priority: "background" });
setTimeout(() => console.log("timer"), 10);
(function again() {
  scheduler.postTask(again, { priority: "user-blocking" });
})();
