// The spin begins only if the timer beats the response.
// @claim starves
// @claim possible "ready after 0 polls"
let config;
let polls = 0;
fetch("/config").then((response) => (config = response));
setTimeout(async () => {
  while (!config) {
    polls++;
    await null;
  }
  console.log(`ready after ${polls} polls`);
}, 100);
