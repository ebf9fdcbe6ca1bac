// Belief: An `async` function's body starts later.
// It runs at once, as far as its first `await` (`job-await`).
// @refuted possible "after the call" before "body"
// @claim output "body", "after the call", "after the await"
(async () => {
  console.log("body");
  await null;
  console.log("after the await");
})();
console.log("after the call");
