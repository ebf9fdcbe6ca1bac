// @host node
// @claim output "a", "c", "nested"
setImmediate(() => {
  console.log("a");
  setImmediate(() => console.log("nested"));
  clearImmediate(b);
});
const b = setImmediate(() => console.log("b"));
setImmediate(() => console.log("c"));
