// As crossed-replies.js, but each reply names its call.
// @host node
// @claim terminates
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
const { setTimeout: sleep } = require("node:timers/promises");

async function main() {
  const worker = new Worker(__filename);
  const waiting = [];
  worker.on("message", ({ id, square }) => waiting[id](square));
  const call = (number) => new Promise((resolve) => worker.postMessage({ id: waiting.push(resolve) - 1, number }));

  const squares = await Promise.all([call(3), call(2)]);
  console.assert(squares.join() === "9,4", `the squares of 3 and 2 are ${squares}`);
  await worker.terminate();
}

if (isMainThread) {
  main();
} else {
  parentPort.on("message", async ({ id, number }) => {
    await sleep(number);
    parentPort.postMessage({ id, square: number ** 2 });
  });
}
