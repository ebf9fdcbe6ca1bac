// `node-io`: when file operations take effect.
//
// An operation is a generator that yields between its system calls. Another thread makes those, at any moments between
// the call and the callback. Only their order can be seen, so they are put off until something depends on them. Before
// each call that must be made now, the search chooses which calls of other, conflicting operations came first.
//
// The thread also shares the program's buffers. When the program is found to have changed one that a write has been
// lent, the search chooses how far the write had got before that.

import { AbortError, onAbort } from '../internal/abort.ts';
import { JUNK } from '../buffer/buffer-memory.ts';
import { Pending, type Reach, borrows, conflict, fills, isWithin } from './fs-pending.ts';
import { clock, readClock } from './fs-times.ts';
import { systemError } from './fs-tree.ts';
import { type Place, assume, at, choose, compareBytes, here, isVersion2 } from '../internal/natives.ts';
import { fails, mayFail, noteCall, noteUse, refuse, startIo, watch } from '../internal/natives.ts';
import { path as paths } from '../path/path.ts';
import { usesFiles } from '../worker_threads/threads.ts';

export interface Operation<T = unknown> extends Reach {
  steps: Steps<T>;
  loans?: Loan[];
  /** It does not start if this is aborted already. */
  signal?: AbortSignal;
  /** Whether it ends as soon as that is aborted. */
  isInterruptible?: boolean;
}

export interface Loan {
  /** What a system call would find now. While one is pending, it is a copy of the original as that was last seen. */
  bytes: Uint8Array;
  /** The program's own memory, unless the data was a string. */
  original?: Uint8Array;
  wasCopiedInVersion1?: boolean;
}

/** An operation yields this to wait for the event loop, since what follows looks at the program's state. */
export const EVENT_LOOP = 'event loop';
export type Steps<T> = Generator<typeof EVENT_LOOP | undefined, T>;

type Outcome = { value: unknown } | { error: unknown } | typeof EVENT_LOOP;

interface Running extends Operation {
  what: string;
  place: Place;
  /** The clock's reading when it was called. */
  called?: number;
  /** Its callback, once the loop has that. */
  complete?: () => void;
  outcome?: Outcome;
}

const pending = new Pending<Running>();

const hasChanged = ({ bytes, original }: Loan) => original !== undefined && compareBytes(bytes, original) !== 0;

function renewLoans(operation: Operation): void {
  for (const loan of operation.loans ?? []) if (loan.original) loan.bytes = loan.original.slice();
}

/** It runs before each operation, before a Buffer's own methods change it, and after each callback. */
function noticeChanges(): void {
  watch(undefined);
  const behind = pending.usingMemory().filter(operation => operation.loans?.some(hasChanged));
  const isAhead = () => choose(2, 'a write sees the changed buffer', 'a write goes on before its buffer changes') === 1;
  for (const operation of behind) while (!operation.outcome && isVersion2() && isAhead()) advance(operation);
  for (const operation of behind) if (isVersion2() || !operation.loans![0].wasCopiedInVersion1) renewLoans(operation);
  watchLoans();
}

function watchLoans(): void {
  watch(pending.usingMemory().some(borrows) ? noticeChanges : undefined);
}

/** The operation itself, and the pending ones that can affect it, even by way of others. */
function rivalsOf(operation: Running): Running[] {
  const rivals = new Set([operation]);
  for (const rival of rivals) for (const other of pending.inConflictWith(rival)) rivals.add(other);
  return [...rivals];
}

/** Under `--faults`, any system call may fail. */
function nextCall({ what, steps, writes, paths: [path] }: Running): IteratorResult<typeof EVENT_LOOP | undefined> {
  const name = () => `a system call of ${what.replace(/^synchronous/, 'a $&')} on ${path}`;
  if (!mayFail() || !fails(`${name()} fails with EIO`, `${name()} is made`)) return steps.next();
  return steps.throw(systemError('EIO', [writes ? 'write' : 'read', path?.startsWith('/') ? path : undefined]));
}

function step(operation: Running): void {
  if (operation.called !== undefined) clock.called = operation.called;
  try {
    const { done, value } = at(operation.place, () => nextCall(operation));
    operation.outcome = done ? { value } : value;
  } catch (error) {
    operation.outcome = { error };
  }
  if (operation.called !== undefined) clock.called = undefined;
  noteCall(operation.what, operation.place, operation.complete, operation.outcome !== undefined);
  if (operation.outcome) pending.delete(operation);
  for (const other of operation.room ? pending.usingMemory() : []) if (fills(operation, other)) renewLoans(other);
}

/** Makes its next system call, after any number of its rivals'. */
function advance(operation: Running): void {
  for (let next: Running | undefined; next !== operation;) {
    const rivals = rivalsOf(operation);
    if (rivals.length > 1) {
      assume('The system calls of file operations that overlap interleave freely. Each is atomic.');
    }
    // Reads commute, so another operation's read needs a place only just before a write.
    const candidates = rivals.filter(rival => rival === operation || rival.writes);
    next = candidates[choose(candidates.length)];
    for (const reader of rivals.filter(rival => !candidates.includes(rival) && conflict(rival, next!))) {
      while (!reader.outcome && choose(2) === 1) step(reader);
    }
    step(next);
  }
}

function finish(operation: Running): Outcome {
  while (!operation.outcome) advance(operation);
  // Another read may have overwritten the buffer before the program gets to look.
  for (const other of operation.room ? pending.usingMemory() : []) {
    if (
      !other.outcome &&
      fills(other, operation) &&
      choose(2, 'a buffer is as it was read', 'another read overwrites a buffer') === 1
    )
      advance(other);
  }
  watchLoans();
  return operation.outcome;
}

/** Whether it holds data, which the program may still be using. */
function isInUse(room: Uint8Array): boolean {
  const isUniform = compareBytes(room.subarray(1), room.subarray(0, -1)) === 0;
  return room.length > 0 && !(isUniform && (room[0] === 0 || room[0] === JUNK));
}

function noteFiles({ paths, writes }: Reach, place: Place, means?: string): void {
  noteUse(undefined, 'the file', paths, writes, writes ? 'changes it' : 'reads it', place, means);
}

/** How many synchronous operations in a row have raced with pending ones. */
let racesInRow = 0;
const MOST_RACES_IN_ROW = 100;

export function runNow<T>(operation: Operation<T>): T {
  usesFiles(operation.paths, operation.writes);
  noticeChanges();
  const running = { ...operation, what: 'synchronous call', place: here() };
  if (rivalsOf(running).length > 1) {
    // A loop that waits for another thread would be proved endless, by the unfair schedule that never runs it.
    if (racesInRow++ === 0) queueMicrotask(() => (racesInRow = 0));
    if (racesInRow > MOST_RACES_IN_ROW)
      refuse('polling a file in a loop, while an asynchronous operation on it is pending,');
  }
  // It has no signal, and so never waits for the loop.
  noteFiles(operation, running.place);
  const outcome = finish(running) as Exclude<Outcome, typeof EVENT_LOOP>;
  if ('error' in outcome) throw outcome.error;
  return outcome.value as T;
}

export function runLater<T>(
  what: string,
  operation: Operation<T>,
  resolve: (value: T) => void,
  reject: (error: unknown) => void,
): void {
  usesFiles(operation.paths, operation.writes);
  noticeChanges();
  const running: Running = { ...operation, what, place: here(), called: operation.writes ? readClock() : undefined };
  const { signal, room } = operation;
  const stop = onAbort(operation.isInterruptible ? signal : undefined, () => reject(new AbortError(signal)));
  renewLoans(running);
  pending.add(running);
  watchLoans();
  // A read into fresh memory is put off like any other call. One over earlier data may also come at once.
  if (
    room &&
    isInUse(room) &&
    isVersion2() &&
    choose(2, 'a read fills its buffer later', 'a read fills its buffer at once') === 1
  )
    finish(running);
  function complete() {
    const outcome = finish(running);
    noteFiles(running, running.place, what);
    stop();
    if (operation.isInterruptible && signal!.aborted) return;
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
  startIo(`the end of ${what}`, (running.complete = complete));
}

/** What holds a file open follows it to its new name. `others` are more such lists of paths. */
export function followRename(from: string, to: string, others: string[][]): void {
  const [source, target] = [from, to].map(path => paths.resolve(path));
  const follows = (list: string[]) => list.some(path => isWithin(path, source)) && !list.includes(target);
  for (const operation of pending.inConflictWith({ paths: [source], writes: true })) {
    if (follows(operation.paths)) pending.extend(operation, target);
  }
  for (const list of others) if (follows(list)) list.push(target);
}

/** Once the program makes a link, any two paths may name one file. */
export const links = { areMade: false };

export function expectLinks(): void {
  if (!links.areMade) widenPending();
  links.areMade = true;
}

/** The paths of the pending operations may come to name other files. */
export function widenPending(): void {
  for (const operation of pending.inConflictWith({ paths: ['/'], writes: true })) pending.extend(operation, '/');
}
