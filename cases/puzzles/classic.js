// The interview puzzle. It has one answer, and the standard guarantees it.
// @claim output "script", "async start", "script end", "then", "after await", "timeout"
console.log("script");
setTimeout(() => console.log("timeout"), 0);
Promise.resolve().then(() => console.log("then"));
(async () => {
  console.log("async start");
  await null;
  console.log("after await");
})();
console.log("script end");
