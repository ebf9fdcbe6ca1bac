// Both delays become 4 ms, so the order of setting decides.
// @claim output "1 ms", "0 ms"
const nest = (n, then) => (n ? setTimeout(() => nest(n - 1, then)) : then());
nest(6, () => {
  setTimeout(() => console.log("1 ms"), 1);
  setTimeout(() => console.log("0 ms"), 0);
});
