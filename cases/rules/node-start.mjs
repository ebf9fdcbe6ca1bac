// @host node
// @claim output "promise", "tick"
process.nextTick(() => console.log("tick"));
Promise.resolve().then(() => console.log("promise"));
