// @claim output "callback", "its microtask", "the next one", "result"
scheduler.postTask(() => {
  console.log("callback");
  Promise.resolve().then(() => console.log("its microtask")).then(() => console.log("the next one"));
  return "result";
}).then(console.log);
