// @host node
// @claim output "one", "zero", "huge"
setTimeout(() => console.log("one"), 1);
setTimeout(() => console.log("zero"), 0);
setTimeout(() => console.log("huge"), 2 ** 31);
