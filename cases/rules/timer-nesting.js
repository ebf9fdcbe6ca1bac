// Without the await, both would be clamped to 4 ms, and "1 ms" would always be first.
// @claim possible "0 ms" before "1 ms"
const nest = (n, then) => (n ? setTimeout(() => nest(n - 1, then)) : then());
nest(6, async () => {
  await null;
  setTimeout(() => console.log("1 ms"), 1);
  setTimeout(() => console.log("0 ms"), 0);
});
