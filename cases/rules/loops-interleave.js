// @claim possible output "one", "page", "two"
new Worker("_talking.js");
setTimeout(() => console.log("page"));
