// @claim possible output "10 ms", "0 ms"
// @claim possible output "0 ms", "10 ms"
setTimeout(() => console.log("10 ms"), 10);
for (let row = 0; row < 50_000; row++);
setTimeout(() => console.log("0 ms"), 0);
