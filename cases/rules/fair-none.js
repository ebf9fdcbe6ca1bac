// The order needs no fairness. That the messages ever stop does.
// @claim always "timer" before "last message"
// @claim terminates
let isDone = false;
onmessage = () => (isDone ? console.log("last message") : postMessage("again"));
postMessage("start");
setTimeout(() => {
  isDone = true;
  console.log("timer");
});
