// @quirks none
// @claim output "tick", "timeout", "tick"
let ticks = 0;
const id = setInterval(() => {
  console.log("tick");
  if (++ticks === 1) setTimeout(() => console.log("timeout"), 10);
  else clearInterval(id);
}, 10);
