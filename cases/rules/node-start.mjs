// @host node
// @claim output "promise", "tick"
import process from "node:process";

process.nextTick(() => console.log("tick"));
Promise.resolve().then(() => console.log("promise"));
await null; // Without this line, Node 26.15 runs the tick first.
