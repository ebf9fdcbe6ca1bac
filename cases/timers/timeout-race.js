// The network takes any time, so a timeout can always win, and can always lose.
// @claim possible output "answered"
// @claim possible output "timed out"
// @claim terminates
const timeout = new Promise((resolve) => setTimeout(resolve, 3000, "timed out"));
Promise.race([fetch("/slow").then(() => "answered"), timeout]).then(console.log);
