// @claim possible "0 ms" before "2 ms"
// @claim possible "2 ms" before "0 ms"
setTimeout(() => console.log("2 ms"), 2);
setTimeout(() => console.log("0 ms"), 0);
