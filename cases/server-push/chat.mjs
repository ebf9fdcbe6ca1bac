// Long polling, done right. The server holds each poll until there is a message, or answers with none after 30 s,
// and the page then asks again. A message may come before a poll, during it, or between two, and a poll may time out
// any number of times. None of that matters, because the poll carries a cursor into the server's log.
//
// @server ./_chat.mjs
// @claim output "hello", "bye"
// @claim terminates
// @claim settles
async function listen() {
  for (let seen = 0; seen < 2; ) {
    const response = await fetch(`/poll?seen=${seen}`);
    for (const message of await response.json()) {
      console.log(message);
      seen++;
    }
  }
}

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

await Promise.all([listen(), talk()]);
