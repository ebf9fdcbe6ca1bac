// @host node
// @claim possible output "one", "two"
// @claim possible output "two", "one"
setTimeout(() => console.log("two"), 2);
setTimeout(() => console.log("one"), 1);
