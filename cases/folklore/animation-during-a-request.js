// Belief: An animation goes on while a request is pending.
// The request runs in parallel, and `await` suspends only its own function (`fetch-response`).
// @claim possible output "frame 1", "frame 2", "frame 3", "response"
// @claim eventually "frame 3"
// @claim eventually "response"
(async () => {
  await fetch("/slow");
  console.log("response");
})();

(function animate(frame) {
  requestAnimationFrame(() => {
    console.log(`frame ${frame}`);
    if (frame < 3) animate(frame + 1);
  });
})(1);
