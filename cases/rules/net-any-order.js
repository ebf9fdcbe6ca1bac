// @claim possible output "a", "b"
// @claim possible output "b", "a"
fetch("/a").then(() => console.log("a"));
fetch("/b").then(() => console.log("b"));
