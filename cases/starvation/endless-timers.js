// The same recursion through a timer never ends either, but each of its turns does.
// @claim never starves
// @claim eventually "frame"
// @refuted terminates
requestAnimationFrame(() => console.log("frame"));

function again() {
  setTimeout(again, 0);
}
again();
