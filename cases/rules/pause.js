// @claim always "dismissed" before "microtask"
// @claim possible "long" before "short"
// @claim possible "short" before "long"
setTimeout(() => console.log("long"), 1000);
queueMicrotask(() => console.log("microtask"));
alert("Saved");
console.log("dismissed");
setTimeout(() => console.log("short"), 10);
