// @host node
// @claim possible output "immediate", "b", "a"
// @claim possible output "a", "b", "immediate"
fetch("http://localhost/a").then(() => console.log("a"));
fetch("http://localhost/b").then(() => console.log("b"));
setImmediate(() => console.log("immediate"));
fetch("http://localhost/c", { signal: AbortSignal.timeout(1000) }).catch(() => {});
