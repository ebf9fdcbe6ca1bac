// @host node
// @claim possible output "first", "late", "second"
// @claim possible output "first", "second", "late"
setTimeout(() => {
  setTimeout(() => console.log("late"), 1);
  for (const end = Date.now() + 5; Date.now() < end; );
  setImmediate(() => {
    console.log("first");
    setImmediate(() => console.log("second"));
  });
}, 1);
