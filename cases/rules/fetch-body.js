// @claim possible output "headers", "timer", "body"
fetch("/data").then(async (response) => {
  console.log("headers");
  setTimeout(() => console.log("timer"));
  await response.json();
  console.log("body");
});
