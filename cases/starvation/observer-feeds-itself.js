// The observer shows how often it has run, and that is a mutation.
// @expect microtask-starvation
// @claim never "timer"
const badge = document.body.appendChild(document.createElement("span"));
let updates = 0;
new MutationObserver(() => (badge.textContent = `${++updates} updates`)).observe(badge, { childList: true });
setTimeout(() => console.log("timer"));
badge.textContent = "new";
