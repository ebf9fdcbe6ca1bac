// @claim never starves
// @claim eventually "timer"
// @refuted terminates
onmessage = () => postMessage("again");
postMessage("start");
setTimeout(() => console.log("timer"), 10);
