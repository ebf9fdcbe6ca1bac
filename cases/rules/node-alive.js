// @host node
// @claim output "early", "referenced"
setTimeout(() => console.log("early"), 20).unref();
setTimeout(() => console.log("referenced"), 50);
setTimeout(() => console.log("late"), 500).unref();
