// @claim output "opacity", "width", "frame"
document.body.innerHTML = "<div><p id=box style='width: 10px; transition: all 100ms'></div>";
document.body.addEventListener("transitionend", ({ propertyName }) => {
  console.log(propertyName);
  if (propertyName === "opacity") requestAnimationFrame(() => console.log("frame"));
});
void box.offsetHeight;
Object.assign(box.style, { width: "20px", opacity: 0 });
