// @claim output "a", "b", "c"
setTimeout(() => console.log("a"), 1);
setTimeout(() => console.log("b"), 1);
setTimeout(() => console.log("c"), 2);
