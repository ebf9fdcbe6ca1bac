// N clients pass twice through a promise-queue lock. Mutual exclusion holds.
// @claim output "done"
const N = 3;

let tail = Promise.resolve();

function acquire() {
  const previous = tail;
  let release;
  tail = new Promise((resolve) => (release = resolve));
  return previous.then(() => release);
}

let inside = 0;

async function client(id) {
  for (let round = 0; round < 2; round++) {
    await fetch(`/prepare/${id}`);
    const release = await acquire();
    inside++;
    console.assert(inside === 1, "two clients hold the lock");
    await fetch(`/commit/${id}`);
    inside--;
    release();
  }
}

const clients = [];
for (let id = 0; id < N; id++) clients.push(client(id));

Promise.all(clients).then(() => console.log("done"));
