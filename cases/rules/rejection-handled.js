// @claim output "unhandled", "handled after all"
const failed = Promise.reject("no");
onunhandledrejection = (event) => {
  console.log("unhandled");
  event.preventDefault();
  setTimeout(() => failed.catch(() => {}));
};
onrejectionhandled = () => console.log("handled after all");
