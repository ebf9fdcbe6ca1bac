// Two calls share a worker, and each takes the next reply for its own. A job that waits lets a later one overtake it.
// @host node
// @expect assertion
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
const { setTimeout: sleep } = require("node:timers/promises");

async function main() {
  const worker = new Worker(__filename);
  const waiting = [];
  worker.on("message", ({ square }) => waiting.shift()(square));
  const call = (number) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      worker.postMessage({ number });
    });

  const squares = await Promise.all([call(3), call(2)]);
  console.assert(squares.join() === "9,4", `the squares of 3 and 2 are ${squares}`);
  await worker.terminate();
}

if (isMainThread) {
  main();
} else {
  parentPort.on("message", async ({ number }) => {
    await sleep(number);
    parentPort.postMessage({ square: number ** 2 });
  });
}
