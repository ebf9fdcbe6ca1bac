// @claim output "before", "2 records", "between"
new MutationObserver((records) => console.log(`${records.length} records`)).observe(document.body, { childList: true });
queueMicrotask(() => console.log("before"));
document.body.append("first change");
queueMicrotask(() => console.log("between"));
document.body.append("second change");
