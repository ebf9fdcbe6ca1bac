// @claim output "start", "caller", "resumed", "then"
(async () => {
  console.log("start");
  await Promise.resolve();
  console.log("resumed");
})();
Promise.resolve().then(() => console.log("then"));
console.log("caller");
