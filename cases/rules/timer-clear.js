// @claim output "first"
setTimeout(() => (console.log("first"), clearTimeout(second)));
const second = setTimeout(() => console.log("second"));
