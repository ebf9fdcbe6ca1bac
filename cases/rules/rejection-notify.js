// @claim output "microtask", "unhandled: no"
// @expect unhandled-rejection
onunhandledrejection = (event) => console.log("unhandled:", event.reason);
Promise.reject("no");
queueMicrotask(() => console.log("microtask"));
