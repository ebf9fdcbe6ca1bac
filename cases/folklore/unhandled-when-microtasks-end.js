// Belief: A rejection is unhandled once the microtasks end.
// That is so in Node. A browser judges it in a later task, which a handler from another task can beat (`rejection-race`).
// @refuted eventually "unhandled"
// @claim possible "unhandled"
// @expect unhandled-rejection
onunhandledrejection = () => console.log("unhandled");
const promise = Promise.reject(new Error("late"));
setTimeout(() => promise.catch(() => console.log("caught")));
