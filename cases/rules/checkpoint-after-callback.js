// @claim output "A ours", "B ours", "microtask ours", "A real", "microtask real", "B real"
addEventListener("message", ({ data }) => {
  console.log("A", data);
  queueMicrotask(() => console.log("microtask", data));
});
addEventListener("message", ({ data }) => console.log("B", data));
dispatchEvent(Object.assign(new Event("message"), { data: "ours" }));
postMessage("real");
