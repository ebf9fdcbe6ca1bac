// @claim starves
// @claim never "ready"
let ready = false;
setTimeout(() => (ready = true));
(async () => {
  while (!ready) await null;
  console.log("ready");
})();
