// @claim output "clamped"
const start = performance.now();
let runs = 0;
const id = setInterval(() => {
  queueMicrotask(() => {});
  if (++runs < 7) return;
  clearInterval(id);
  console.log(performance.now() - start >= 4 ? "clamped" : "not clamped");
}, 0);
