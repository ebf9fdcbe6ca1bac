// @claim output "0 ms", "100 ms"
setTimeout(() => console.log("100 ms"), 100);
setTimeout(() => console.log("0 ms"), 0);
