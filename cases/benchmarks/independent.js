// N workers await three requests each and touch only their own object.
// @claim output "done"
const N = 3;

async function worker(id) {
  const job = { total: 0 };
  for (let step = 1; step <= 3; step++) {
    await fetch(`/job/${id}/${step}`);
    job.total += step;
  }
  return job;
}

const workers = [];
for (let id = 0; id < N; id++) workers.push(worker(id));

Promise.all(workers).then((jobs) => {
  for (const job of jobs) console.assert(job.total === 6, "a step was lost");
  console.log("done");
});
