// Lost updates: N workers read a shared counter, await a request, then write it.
// The final value is anything from 1 to N.
// @claim possible output "1"
// @claim possible output "3"
const N = 3;

let counter = 0;

async function worker(id) {
  await fetch(`/start/${id}`);
  const seen = counter;
  await fetch(`/save/${id}`);
  counter = seen + 1;
}

const workers = [];
for (let id = 0; id < N; id++) workers.push(worker(id));

Promise.all(workers).then(() => console.log(counter));
