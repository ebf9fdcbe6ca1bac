// @claim output "25 days", "1 ms"
setTimeout(() => console.log("25 days"), 2 ** 31);
setTimeout(() => console.log("1 ms"), "1.9");
