// Three ticks fit into 350 ms, as long as nothing runs late. With --strict there may be any number.
// @claim output "tick", "tick", "tick", "stop"
const ticking = setInterval(() => console.log("tick"), 100);
setTimeout(() => {
  clearInterval(ticking);
  console.log("stop");
}, 350);
