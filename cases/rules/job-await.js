// @claim output "start", "caller", "resumed", "next microtask"
async function load() {
  console.log("start");
  await Promise.resolve();
  console.log("resumed");
}
async function main() { await load(); }
main();
queueMicrotask(() => console.log("next microtask"));
console.log("caller");
