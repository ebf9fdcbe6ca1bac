// A bound on how late a read-only transaction completes.
//
// Nothing waits for such a `complete`, so by the text each of n reads in a row could still owe its own: 2ⁿ states. Engines have
// one thread for a database, and send it before the answers to what is asked later.

import { assume } from '../scripted/primitives.ts';
import { afterCheckpoint, boundsLateness } from './idb-natives.ts';

const MOST_ROUNDS = 2;
const ASSUMPTION =
  'A read-only transaction that has had all its results completes before the third later turn that makes a transaction ' +
  'of that database gets an answer (--strict drops the bound).';

/** A read-only transaction that has yet to fire its last event. */
export interface Reader {
  isDone: boolean;
  /** In how many checkpoints transactions have been made since, and whether this is one. */
  rounds: number;
  isCounted: boolean;
  /** What waits for that event. */
  followers: (() => void)[];
}

/** The list is in the order of making, so that it tells no states apart. */
export function addReader(readers: Reader[]): Reader | undefined {
  if (!boundsLateness()) return undefined;
  readers.push({ isDone: false, rounds: 0, isCounted: false, followers: [] });
  return readers[readers.length - 1];
}

export function removeReader(readers: Reader[], reader: Reader) {
  readers.splice(readers.indexOf(reader), 1);
  reader.followers.splice(0).forEach(follow => follow());
}

/** Those that a transaction which is being made must wait for. */
export function overdue(readers: Reader[]) {
  for (const reader of readers.filter(it => it.isDone && !it.isCounted && it.rounds <= MOST_ROUNDS)) {
    reader.rounds++;
    reader.isCounted = true;
    afterCheckpoint(() => (reader.isCounted = false));
  }
  const late = readers.filter(reader => reader.rounds > MOST_ROUNDS);
  if (late.length > 0) assume(ASSUMPTION);
  return late;
}
