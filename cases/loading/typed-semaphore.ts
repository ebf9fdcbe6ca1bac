// A semaphore in TypeScript, imported by the name that it has once compiled. It hands a permit straight to the
// next waiter, so no newcomer can slip in between.
//
// @claim invariant count(Phase.Running) <= 2
// @claim finally count(Phase.Done) === 3
// @refuted invariant count(Phase.Running) <= 1

import { Permit, Semaphore } from "./_semaphore.js";

enum Phase { Waiting, Running, Done }

const semaphore = new Semaphore(2);
const phases = new Map<string, Phase>();
const count = (phase: Phase): number => [...phases.values()].filter((it) => it === phase).length;

async function download(url: string): Promise<void> {
  phases.set(url, Phase.Waiting);
  const permit: Permit = await semaphore.acquire();
  phases.set(url, Phase.Running);
  await fetch(url);
  phases.set(url, Phase.Done);
  permit.release();
}

["/a", "/b", "/c"].forEach(download);
