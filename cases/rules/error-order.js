// @quirks none
// @claim output "error script", "microtask script", "microtask timer", "error timer"
addEventListener("error", (event) => (console.log("error", event.error), event.preventDefault()));
function fail(name) {
  queueMicrotask(() => console.log("microtask", name));
  throw name;
}
setTimeout(fail, 0, "timer");
fail("script");
