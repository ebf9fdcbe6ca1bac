// @claim output "AbortError"
const controller = new AbortController();
fetch("/slow", { signal: controller.signal }).then(
  () => console.log("response"),
  (error) => console.log(error.name),
);
controller.abort();
