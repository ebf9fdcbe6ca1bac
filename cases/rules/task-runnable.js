// @claim output "the timer of / runs on /settings"
const route = location.pathname;
setTimeout(() => console.log(`the timer of ${route} runs on ${location.pathname}`));
history.pushState(null, "", "/settings");
