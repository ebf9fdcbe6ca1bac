// @host node
// @claim starves
// @claim never "promise"
Promise.resolve().then(() => console.log("promise"));
(function again() {
  process.nextTick(again);
})();
