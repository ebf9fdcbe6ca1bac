// @claim settles
// @claim eventually "fulfilled,fulfilled,rejected"
// A pool of one inline worker, with requests matched to replies by id.
const source = `
  const square = (n) => n * n;
  self.onmessage = ({ data: { id, n } }) => {
    if (n < 0) postMessage({ id, error: "negative" });
    else setTimeout(() => postMessage({ id, result: square(n) }), n);
  };
`;
const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
const worker = new Worker(url);
const waiting = new Map();
let nextId = 0;
worker.addEventListener("message", ({ data }) => {
  const { resolve, reject } = waiting.get(data.id);
  waiting.delete(data.id);
  data.error ? reject(new RangeError(data.error)) : resolve(data.result);
});
const call = (n) => new Promise((resolve, reject) => {
  waiting.set(++nextId, { resolve, reject });
  worker.postMessage({ id: nextId, n });
});
Promise.allSettled([9, 2, -1].map((n) => call(n).then((r) => (console.log("square", r), r)))).then((all) => {
  console.log(all.map((it) => it.status).join());
  worker.terminate();
  URL.revokeObjectURL(url);
});
