// Belief: `element.click()` orders things as a real click does.
// Its caller stays on the stack, so no checkpoint falls between its listeners (`checkpoint-after-callback`).
// @user click #go
// @claim always "real: microtask" before "real: second listener"
// @refuted always "scripted: microtask" before "scripted: second listener"
document.body.innerHTML = '<button id="go">Go</button>';
const button = document.querySelector("#go");
const log = (event, text) => console.log(`${event.isTrusted ? "real" : "scripted"}: ${text}`);

button.addEventListener("click", (event) => queueMicrotask(() => log(event, "microtask")));
button.addEventListener("click", (event) => log(event, "second listener"));
button.click();
