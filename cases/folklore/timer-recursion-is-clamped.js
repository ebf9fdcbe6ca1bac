// Belief: Recursion through `setTimeout` is clamped to 4 ms.
// From the seventh nested timer on, a shorter delay becomes 4 ms (`timer-clamp`). So a 4 ms timer that was set
// earlier can no longer be overtaken by a 0 ms one.
// @claim output "4 ms", "0 ms"
(function nest(depth) {
  if (depth < 6) return setTimeout(nest, 0, depth + 1);
  setTimeout(() => console.log("4 ms"), 4);
  setTimeout(() => console.log("0 ms"), 0);
})(0);
