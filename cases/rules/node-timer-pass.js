// @host node
// @claim possible output "a", "c", "b"
const busy = (ms) => {
  for (const end = Date.now() + ms; Date.now() < end; );
};
setTimeout(() => console.log("a"), 15);
busy(10);
setTimeout(() => console.log("b"), 10); // due at 20
setTimeout(() => console.log("c"), 15); // due at 25, but in the list of a
busy(30);
