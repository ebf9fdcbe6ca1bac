// Belief: Each `MessageChannel` is independent.
// Ports that have never been transferred share one queue, so their messages keep their order (`port-unshipped`).
// @quirks none
// @refuted possible "second channel" before "first channel"
// @claim output "first channel", "second channel"
for (const name of ["first channel", "second channel"]) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => console.log(name);
  port2.postMessage("");
}
