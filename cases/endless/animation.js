// An animation goes on while a request is pending, however long that takes.
// @claim output "loaded"
// @claim terminates
const spinner = document.body.appendChild(document.createElement("div"));
let frames = 0;
let handle = requestAnimationFrame(function draw(time) {
  spinner.style.transform = `rotate(${Math.round(time / 4)}deg)`;
  spinner.textContent = frames++;
  handle = requestAnimationFrame(draw);
});
fetch("/data").then(() => {
  cancelAnimationFrame(handle);
  console.log("loaded");
});
