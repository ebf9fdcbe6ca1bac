// The first faulty twin of chat.mjs: its server pushes to whoever is listening. But once a poll is answered, nobody
// is listening until the next one arrives. A message that falls into that gap is lost. On a fast network the gap is
// short, so the fault hides until production. If "bye" is the one, the page polls for ever.
//
// @server ./_chat-without-log.mjs
// @claim possible output "hello", "bye"
// @claim possible output "bye"
// @refuted eventually "bye"
// @refuted terminates
async function listen() {
  for (;;) {
    const response = await fetch("/poll");
    for (const message of await response.json()) {
      console.log(message);
      if (message === "bye") return;
    }
  }
}

async function talk() {
  for (const body of ["hello", "bye"]) await fetch("/say", { method: "POST", body });
}

await Promise.all([listen(), talk()]);
