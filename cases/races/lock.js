// A lock made of a promise chain keeps its holders apart, even when a request fails.
// @respond /work 200 done
// @respond /work error
// @claim invariant holders <= 1
// @claim settles
// @claim eventually "all done"
let tail = Promise.resolve();
let holders = 0;

function exclusively(work) {
  const result = tail.then(work);
  tail = result.catch(() => {});
  return result;
}

async function client(name) {
  await fetch(`/prepare/${name}`);
  await exclusively(async () => {
    holders++;
    await fetch("/work").finally(() => holders--);
  });
}

Promise.allSettled(["a", "b", "c"].map(client)).then(() => console.log("all done"));
