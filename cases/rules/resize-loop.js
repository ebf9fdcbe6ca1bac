// Firefox may leave the animation callbacks out of the first frame.
// @quirks none
// @claim output "frame", "10 by 20", "timer"
document.body.innerHTML = "<div id=box style='width: 10px; height: 20px'></div>";
new ResizeObserver(([{ contentRect }]) => console.log(`${contentRect.width} by ${contentRect.height}`)).observe(box);
requestAnimationFrame(() => {
  console.log("frame");
  setTimeout(() => console.log("timer"));
});
