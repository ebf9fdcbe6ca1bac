// If the configuration arrives before the listener is added, the listener waits for ever.
// @refuted settles
// @refuted eventually "started"
const bus = new EventTarget();
fetch("/config").then(() => bus.dispatchEvent(new Event("ready")));

setTimeout(async () => {
  await new Promise((resolve) => bus.addEventListener("ready", resolve));
  console.log("started");
}, 100);
