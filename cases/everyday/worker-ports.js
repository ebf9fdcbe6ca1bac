// @refuted never "total 1"
// Two clients share a store in a worker. Each call brings its own reply port.
const worker = new Worker("_store.js");
function connect() {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage("connect", [port2]);
  return (...request) => new Promise((resolve) => {
    const reply = new MessageChannel();
    reply.port1.onmessage = (event) => resolve(event.data);
    port1.postMessage(request, [reply.port2]);
  });
}
async function increment(name, call) {
  const before = (await call("get", "n")) ?? 0;
  const after = await call("set", "n", before + 1);
  console.log(name, "wrote", after);
}
const a = connect(), b = connect();
Promise.all([increment("a", a), increment("b", b)])
  .then(() => a("get", "n"))
  .then((n) => console.log("total", n));
