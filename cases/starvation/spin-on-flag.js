// The loop waits for a response that needs a turn of its own. It freezes only if the timer comes first.
// @expect blocking-loop
// @claim possible output "loaded"
let loaded = false;
fetch("/config").then(() => (loaded = true));

setTimeout(() => {
  while (!loaded);
  console.log("loaded");
}, 1000);
