// @claim always "50 ms" before "end"
// @claim possible output "50 ms", "end", "100 ms"
// @claim possible output "50 ms", "100 ms", "end"
document.body.innerHTML = "<style>@keyframes fade { to { opacity: 0 } }</style><p style='animation: fade 100ms'>";
addEventListener("animationend", () => console.log("end"));
setTimeout(() => console.log("50 ms"), 50);
setTimeout(() => console.log("100 ms"), 100);
