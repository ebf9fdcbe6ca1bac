// @tabs 2
// @quirks firefox
// @claim finally localStorage.getItem("visits") === "2"
navigator.locks.request("visits", () => {
  const visits = Number(localStorage.getItem("visits"));
  localStorage.setItem("visits", visits + 1);
});
