// @claim possible output "false", "true"
// @claim possible output "false,true"
document.body.innerHTML = "<p id=chart hidden>Chart";
new IntersectionObserver((entries) => console.log(entries.map((it) => it.isIntersecting).join())).observe(chart);
requestAnimationFrame(() => requestAnimationFrame(() => (chart.hidden = false)));
