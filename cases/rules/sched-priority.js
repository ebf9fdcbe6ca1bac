// @claim output "raised", "blocking", "visible", "background"
const raised = new TaskController({ priority: "background" }), dropped = new AbortController();
scheduler.postTask(() => console.log("background"), { priority: "background" });
scheduler.postTask(() => console.log("raised"), { signal: raised.signal });
scheduler.postTask(() => console.log("visible"));
scheduler.postTask(() => console.log("blocking"), { priority: "user-blocking" });
scheduler.postTask(() => console.log("dropped"), { signal: dropped.signal }).catch(() => {});
raised.setPriority("user-blocking");
dropped.abort();
