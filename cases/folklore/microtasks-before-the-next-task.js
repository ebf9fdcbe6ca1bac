// Belief: Microtasks run before the next task.
// A turn ends only when the microtask queue is empty, whatever else is ready (`checkpoint-drain`).
// @claim output "first task", "microtask", "its microtask", "second task"
setTimeout(() => {
  console.log("first task");
  queueMicrotask(() => {
    console.log("microtask");
    queueMicrotask(() => console.log("its microtask"));
  });
});
setTimeout(() => console.log("second task"));
