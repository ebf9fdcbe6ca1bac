// @host node
// @claim output "run 1", "from the callback", "run 2", "from a microtask"
let runs = 0;
const interval = setInterval(() => {
  console.log("run", ++runs);
  if (runs === 2) return clearInterval(interval);
  setTimeout(() => console.log("from the callback"), 10);
  queueMicrotask(() => setTimeout(() => console.log("from a microtask"), 10));
}, 10);
interval.refresh();
