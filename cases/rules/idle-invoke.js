// @claim possible output "first", "message", "second"
// @claim possible output "first", "second", "message"
// @claim never "cancelled"
onmessage = () => console.log("message");
requestIdleCallback(() => {
  console.log("first");
  postMessage("");
  cancelIdleCallback(third);
});
requestIdleCallback(() => console.log("second"));
const third = requestIdleCallback(() => console.log("cancelled"));
