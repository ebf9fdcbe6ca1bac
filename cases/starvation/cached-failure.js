// Only the first attempt goes to the network. Every retry awaits the same rejected promise.
// @expect microtask-starvation
// @claim never "timer"
// @respond /config error
let cached;
const load = () => (cached ??= fetch("/config"));
async function withRetry(attempt = 1) {
  try {
    return await load();
  } catch {
    return withRetry(attempt + 1);
  }
}
withRetry().then(() => console.log("timer"));
