// @claim output "script", "microtask", "heard of start, end, work"
new PerformanceObserver((list) => {
  const names = [...list.getEntriesByType("mark"), ...list.getEntriesByType("measure")].map((entry) => entry.name);
  console.log(`heard of ${names.join(", ")}`);
}).observe({ entryTypes: ["mark", "measure"] });

performance.mark("start");
queueMicrotask(() => {
  performance.mark("end");
  performance.measure("work", "start", "end");
  console.log("microtask");
});
console.log("script");
