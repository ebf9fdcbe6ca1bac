// @claim output "microtask", "selected: tw"
document.body.textContent = "one two";
const text = document.body.firstChild;
document.addEventListener("selectionchange", () => console.log(`selected: ${getSelection()}`));
getSelection().setBaseAndExtent(text, 0, text, 3);
getSelection().setBaseAndExtent(text, 4, text, 6);
queueMicrotask(() => console.log("microtask"));
