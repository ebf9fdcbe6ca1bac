// The page refreshes when the user comes back, and again when the network does. Both can be under way at once.
// @user offline
// @user hide
// @user online
// @user show
// @refuted never "twice"
let isLoading = false;
function refresh() {
  if (isLoading) return console.log("twice");
  isLoading = true;
  const done = () => (isLoading = false);
  fetch("/items").then(done, done);
}
addEventListener("online", refresh);
addEventListener("focus", refresh);
