// @tabs 2
// @refuted finally localStorage.getItem("visits") === "2"
const visits = Number(localStorage.getItem("visits"));
localStorage.setItem("visits", visits + 1);
console.log(`visit ${visits + 1}`);
