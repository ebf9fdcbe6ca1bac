// @host node
// @claim output "unhandled late", "handled after all"
process.on("unhandledRejection", (reason) => console.log("unhandled", reason));
process.on("rejectionHandled", () => console.log("handled after all"));
const early = Promise.reject("early");
const late = Promise.reject("late");
process.nextTick(() => early.catch(() => {}));
setImmediate(() => late.catch(() => {}));
