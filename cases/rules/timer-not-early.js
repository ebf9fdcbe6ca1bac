// @claim output "true"
const start = performance.now();
setTimeout(() => console.log(performance.now() - start >= 50), 50);
