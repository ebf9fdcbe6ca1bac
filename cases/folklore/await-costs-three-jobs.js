// Belief: `await` costs three microtasks.
// To await a settled native promise costs one, as `then` does (`job-await`).
// @refuted possible "round 2" before "awaited"
// @claim output "round 1", "awaited", "round 2"
Promise.resolve()
  .then(() => console.log("round 1"))
  .then(() => console.log("round 2"));

(async () => {
  await Promise.resolve();
  console.log("awaited");
})();
