// Belief: A single thread has no races.
// Other tasks run at every `await`, and responses come in any order (`net-any-order`). Both buyers can see the last
// ticket before either takes it.
// @refuted never "-1 left"
// @claim possible "0 left"
let tickets = 1;

async function buy(name) {
  await fetch(`/login/${name}`);
  if (tickets === 0) return;
  await fetch(`/pay/${name}`);
  tickets--;
}

Promise.all([buy("ann"), buy("bob")]).then(() => console.log(tickets, "left"));
