// N racing requests; each prints its name. Every one of the N! orders is possible.
// @claim possible output "item 2", "item 0", "item 1"
const N = 3;

for (let id = 0; id < N; id++) {
  fetch(`/item/${id}`).then(() => console.log(`item ${id}`));
}
