// @claim output "waited", "timer"
setTimeout(() => console.log("timer"), 1);
const start = Date.now();
while (Date.now() - start < 10);
console.log("waited");
