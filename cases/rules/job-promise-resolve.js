// @claim output "the same promise", "wrapped"
const promise = Promise.resolve();
new Promise((resolve) => resolve(promise)).then(() => console.log("wrapped"));
Promise.resolve(promise).then(() => console.log("the same promise"));
