// While the first request is awaited, the second can fail with no handler on it yet.
// @respond /orders 200 []
// @respond /orders error
// @expect unhandled-rejection
// @claim possible "unavailable"
(async () => {
  const [user, orders] = [fetch("/user"), fetch("/orders")];
  try {
    await user;
    await orders;
  } catch {
    console.log("unavailable");
  }
})();
