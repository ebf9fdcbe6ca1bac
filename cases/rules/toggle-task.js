// @claim output "microtask", "closed to open"
const details = document.createElement("details");
details.addEventListener("toggle", (event) => console.log(`${event.oldState} to ${event.newState}`));
details.open = true;
details.open = false;
details.open = true;
queueMicrotask(() => console.log("microtask"));
