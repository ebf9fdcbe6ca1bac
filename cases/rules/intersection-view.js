// @claim eventually "near"
// @claim possible output "near"
// @claim possible output "near", "far"
document.body.innerHTML = "<p id=near>Near</p><div style='height: 5000px'></div><p id=far>Far</p>";
const observer = new IntersectionObserver((entries) => {
  for (const { isIntersecting, target } of entries) if (isIntersecting) console.log(target.id);
});
observer.observe(near);
observer.observe(far);
