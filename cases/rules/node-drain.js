// @host node
// @claim output "tick", "microtask", "second microtask", "late tick", "second timer"
setTimeout(() => {
  queueMicrotask(() => {
    console.log("microtask");
    process.nextTick(() => console.log("late tick"));
  });
  queueMicrotask(() => console.log("second microtask"));
  process.nextTick(() => console.log("tick"));
}, 10);
setTimeout(() => console.log("second timer"), 10);
