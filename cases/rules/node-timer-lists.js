// @host node
// @claim output "first", "third"
setTimeout(() => console.log("first"), 10);
const second = setTimeout(() => console.log("second"), 10);
setTimeout(() => console.log("third"), 10);
clearTimeout(second);
