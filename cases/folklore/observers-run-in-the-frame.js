// Belief: `ResizeObserver` and `IntersectionObserver` both call back inside the frame.
// Only the first does (`resize-loop`). The other's callback is a later task (`intersection-task`).
// @claim always "resize" before "timer"
// @refuted always "intersection" before "timer"
const box = document.body.appendChild(document.createElement("p"));
box.hidden = true;
new ResizeObserver(() => console.log("resize")).observe(box);
new IntersectionObserver(() => console.log("intersection")).observe(box);
requestAnimationFrame(() => setTimeout(() => console.log("timer")));
