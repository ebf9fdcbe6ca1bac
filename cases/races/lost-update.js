// One thread is enough for a race: an `await` between a read and a write lets the other deposit in.
// @refuted finally balance === 30
// @claim invariant balance <= 30
let balance = 0;

async function deposit(amount) {
  await fetch("/authorise");
  const before = balance;
  await fetch("/record");
  balance = before + amount;
}

deposit(10);
deposit(20);
