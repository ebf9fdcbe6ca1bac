// @claim output "still 0"
let count = 0;
setTimeout(() => count++);
queueMicrotask(() => count++);
for (let i = 0; i < 1000; i++);
console.log("still", count);
