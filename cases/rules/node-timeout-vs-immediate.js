// @host node
// @claim possible "timeout" before "immediate"
// @claim possible "immediate" before "timeout"
// @claim always "inner immediate" before "inner timeout"
setTimeout(() => {
  console.log("timeout");
  setTimeout(() => console.log("inner timeout"), 0);
  setImmediate(() => console.log("inner immediate"));
}, 0);
setImmediate(() => console.log("immediate"));
