// @user click #go
// @claim possible "button" before "timer"
// @claim possible "timer" before "button"
// @claim always "microtask" before "body"
document.body.innerHTML = "<button id=go>Go</button>";
setTimeout(() => console.log("timer"), 5000);
go.addEventListener("click", () => {
  console.log("button");
  queueMicrotask(() => console.log("microtask"));
});
document.body.addEventListener("click", () => console.log("body"));
