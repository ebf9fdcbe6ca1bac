// @claim output "Uncaught Error: boom", "next"
// @expect uncaught-error
setTimeout(() => { throw new Error("boom"); });
setTimeout(() => console.log("next"));
