// @claim output "1000 microtasks", "timer"
setTimeout(() => console.log("timer"));
const step = (n) => (n < 1000 ? queueMicrotask(() => step(n + 1)) : console.log(n, "microtasks"));
step(0);
