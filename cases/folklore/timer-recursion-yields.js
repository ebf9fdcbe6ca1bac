// Belief: Recursion through `setTimeout` lets frames and clicks in.
// Each round is a task of its own, and no queue is passed over for ever (`fair-queues`).
// @user click #stop
// @claim eventually "frame"
// @claim eventually "click"
// @claim never starves
document.body.innerHTML = '<button id="stop">Stop</button>';
document.querySelector("#stop").onclick = () => console.log("click");
requestAnimationFrame(() => console.log("frame"));

(function again() {
  setTimeout(again);
})();
