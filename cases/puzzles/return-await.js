// Returning a promise from an async function costs one microtask more than awaiting it first.
// @claim output "return await", "return"
const ready = Promise.resolve();
(async () => ready)().then(() => console.log("return"));
(async () => await ready)().then(() => console.log("return await"));
