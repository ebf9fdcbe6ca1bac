// @claim output "begins", "visible", "goes on", "background"
scheduler.postTask(async () => {
  console.log("begins");
  scheduler.postTask(() => console.log("background"), { priority: "background" });
  scheduler.postTask(() => console.log("visible"));
  await null;
  await scheduler.yield();
  console.log("goes on");
}, { priority: "background" });
