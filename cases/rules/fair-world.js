// @claim terminates
const poll = setInterval(() => {}, 100);
fetch("/data").then(() => clearInterval(poll));
