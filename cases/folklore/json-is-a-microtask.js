// Belief: `response.json()` takes only a microtask.
// Reading a body takes a task, so other tasks can come first (`fetch-body`).
// @refuted always "body" before "timer"
fetch("/data").then(async (response) => {
  setTimeout(() => console.log("timer"));
  await response.json();
  console.log("body");
});
