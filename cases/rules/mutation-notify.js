// @claim output "first", "second, with 2 records", "microtask"
const { body } = document;
new MutationObserver(() => {
  console.log("first");
  queueMicrotask(() => console.log("microtask"));
  body.title = "changed by the first";
}).observe(body, { attributeFilter: ["id"] });
new MutationObserver((records) => console.log(`second, with ${records.length} records`)).observe(body, { attributes: true });
body.id = "changed";
