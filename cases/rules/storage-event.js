// @tabs 2
// @claim possible "theme is now dark"
addEventListener("storage", ({ key, newValue }) => console.log(`${key} is now ${newValue}`));
setTimeout(() => localStorage.setItem("theme", "dark"), 10);
