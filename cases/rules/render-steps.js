// @user scroll
// @claim output "scroll", "same frame", "timer"
addEventListener("scroll", () => {
  console.log("scroll");
  setTimeout(() => console.log("timer"));
  requestAnimationFrame(() => console.log("same frame"));
});
