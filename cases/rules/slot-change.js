// @claim output "script", "observer", "slotchange with 2 nodes", "microtask"
const host = document.createElement("div");
const slot = host.attachShadow({ mode: "open" }).appendChild(document.createElement("slot"));
slot.addEventListener("slotchange", () => console.log(`slotchange with ${slot.assignedNodes().length} nodes`));
new MutationObserver(() => console.log("observer")).observe(host, { childList: true });
host.append("one");
queueMicrotask(() => console.log("microtask"));
host.append("two");
console.log("script");
