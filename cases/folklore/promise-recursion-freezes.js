// Belief: Recursion through promises freezes the page.
// The checkpoint never ends, so no frame and no click gets a turn (`starve-microtask`).
// @user click #stop
// @claim starves
// @claim never "frame"
// @claim never "click"
document.body.innerHTML = '<button id="stop">Stop</button>';
document.querySelector("#stop").onclick = () => console.log("click");
requestAnimationFrame(() => console.log("frame"));

(function again() {
  Promise.resolve().then(again);
})();
