// `node-io`: when file operations take effect.
//
// An operation is a generator that yields between its system calls. Another thread makes those, at any moments between
// the call and the callback. Only their order can be seen, so they are put off until something depends on them. Before
// each call that must be made now, the search chooses which calls of other, conflicting operations came first.

import { type Place, assume, at, choose, here, refuse, startIo } from './natives.ts';
import { path as paths } from './path.ts';

export interface Operation<T = unknown> {
  /** The files that it may look at or change, with all that is below them. */
  paths: string[];
  writes: boolean;
  steps: Steps<T>;
}

/** An operation yields this to wait for the event loop, since what follows looks at the program's state. */
export const EVENT_LOOP = 'event loop';
export type Steps<T> = Generator<typeof EVENT_LOOP | undefined, T>;

type Outcome = { value: unknown } | { error: unknown } | typeof EVENT_LOOP;

interface Running extends Operation {
  place: Place;
  outcome?: Outcome;
}

/** The operations that have system calls left to make. */
const pending = new Set<Running>();

const isWithin = (inner: string, outer: string) => `${inner}/`.startsWith(outer === '/' ? outer : `${outer}/`);

function conflict(one: Operation, other: Operation): boolean {
  const overlap = (path: string) => other.paths.some(theirs => isWithin(path, theirs) || isWithin(theirs, path));
  return (one.writes || other.writes) && one.paths.some(overlap);
}

/** The operation itself, and the pending ones that can affect it, even by way of others. */
function rivalsOf(operation: Running): Running[] {
  const rivals = new Set([operation]);
  for (const rival of rivals) for (const other of pending) if (conflict(rival, other)) rivals.add(other);
  return [...rivals];
}

function step(operation: Running): void {
  try {
    const { done, value } = at(operation.place, () => operation.steps.next());
    operation.outcome = done ? { value } : value;
  } catch (error) {
    operation.outcome = { error };
  }
  if (operation.outcome) pending.delete(operation);
}

function finish(operation: Running): Outcome {
  while (!operation.outcome) {
    const rivals = rivalsOf(operation);
    if (rivals.length > 1) {
      assume(
        'The system calls of file operations that overlap interleave freely. Each is atomic, and one read or write moves all of its data.',
      );
    }
    // Reads commute, so another operation's read needs a place only just before a write.
    const candidates = rivals.filter(rival => rival === operation || rival.writes);
    const next = candidates[choose(candidates.length)];
    for (const reader of rivals.filter(rival => !candidates.includes(rival) && conflict(rival, next))) {
      while (!reader.outcome && choose(2) === 1) step(reader);
    }
    step(next);
  }
  return operation.outcome;
}

/** How many synchronous operations in a row have raced with pending ones. */
let racesInRow = 0;
const MOST_RACES_IN_ROW = 100;

export function runNow<T>(operation: Operation<T>): T {
  const running = { ...operation, place: here() };
  if (rivalsOf(running).length > 1) {
    // A loop that waits for another thread would be proved endless, by the unfair schedule that never runs it.
    if (racesInRow++ === 0) queueMicrotask(() => (racesInRow = 0));
    if (racesInRow > MOST_RACES_IN_ROW)
      refuse('polling a file in a loop, while an asynchronous operation on it is pending,');
  }
  const outcome = finish(running);
  if (outcome === EVENT_LOOP) return runNow(operation);
  if ('error' in outcome) throw outcome.error;
  return outcome.value as T;
}

export function runLater<T>(
  what: string,
  operation: Operation<T>,
  resolve: (value: T) => void,
  reject: (error: unknown) => void,
): void {
  const running: Running = { ...operation, place: here() };
  pending.add(running);
  function complete() {
    const outcome = finish(running);
    at(running.place, () => {
      if (outcome === EVENT_LOOP) resume();
      else if ('error' in outcome) reject(outcome.error);
      else resolve(outcome.value as T);
    });
  }
  function resume() {
    running.outcome = undefined;
    step(running);
    if (!running.outcome) runLater(what, operation, resolve, reject);
    else complete();
  }
  startIo(`the end of ${what}`, complete);
}

/** What holds a file open follows it to its new name. `others` are more such lists of paths. */
export function followRename(from: string, to: string, others: string[][]): void {
  const [source, target] = [from, to].map(path => paths.resolve(path));
  for (const list of [...others, ...[...pending].map(operation => operation.paths)]) {
    if (list.some(path => isWithin(path, source)) && !list.includes(target)) list.push(target);
  }
}
