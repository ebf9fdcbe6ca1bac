// @claim possible "in time"
// @claim possible "expired"
const sent = Date.now();
fetch("/token").then(() => console.log(Date.now() - sent > 1000 ? "expired" : "in time"));
