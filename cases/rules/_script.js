console.log("external");
queueMicrotask(() => console.log("its microtask"));
