console.log("import");
queueMicrotask(() => console.log("its microtask"));
