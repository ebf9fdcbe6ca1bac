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
  setTimeout(() => (isLoading = false), 100);
}
addEventListener("online", refresh);
addEventListener("focus", refresh);
