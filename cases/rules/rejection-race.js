// @claim possible output "caught"
// @claim possible output "unhandled", "caught"
// @expect unhandled-rejection
onunhandledrejection = () => console.log("unhandled");
const failed = Promise.reject("no");
setTimeout(() => failed.catch(() => console.log("caught")));
