// Belief: `querySelector` is asynchronous, like other Web APIs.
// It returns its answer to its caller, and not even a microtask can run meanwhile (`run-to-completion`).
// @refuted possible "microtask" before "found it"
// @claim output "found it", "microtask"
document.body.innerHTML = "<p>it</p>";
queueMicrotask(() => console.log("microtask"));
console.log("found", document.querySelector("p").textContent);
