// @claim output "first"
requestAnimationFrame(() => (console.log("first"), cancelAnimationFrame(second)));
const second = requestAnimationFrame(() => console.log("second"));
