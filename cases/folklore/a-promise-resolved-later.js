// Belief: A promise that a 3 s timer resolves with 42 is handled after the synchronous code.
// The executor runs at once, but the handler is a microtask of the timer's task (`job-reaction`).
// @claim output "executor", "synchronous code", "42"
const answer = new Promise((resolve) => {
  console.log("executor");
  setTimeout(() => resolve(42), 3000);
});
answer.then((value) => console.log(value));
console.log("synchronous code");
