// N clients take a read-write lock that is made of promises, and print when they have it. Every third one writes.
// @claim eventually "done"
const N = 3;

let readers = 0;
let isWriting = false;
const queue = [];

function admit() {
  while (queue.length > 0 && !isWriting && (!queue[0].writes || readers === 0)) {
    const { writes, resolve } = queue.shift();
    if (writes) isWriting = true;
    else readers++;
    resolve();
  }
}

function acquire(writes) {
  return new Promise((resolve) => {
    queue.push({ writes, resolve });
    admit();
  });
}

function release(writes) {
  if (writes) isWriting = false;
  else readers--;
  admit();
}

async function client(id) {
  const writes = id % 3 === 0;
  await fetch(`/prepare/${id}`);
  await acquire(writes);
  console.log(writes ? "write" : "read", id);
  await fetch(`/work/${id}`);
  console.assert(writes ? readers === 0 : !isWriting, "a writer is not alone");
  release(writes);
}

const clients = [];
for (let id = 0; id < N; id++) clients.push(client(id));

Promise.all(clients).then(() => console.log("done"));
