// @claim eventually "timer"
// @claim never starves
// @refuted terminates
onmessage = () => postMessage("again");
postMessage("first");
setTimeout(() => console.log("timer"), 50);
