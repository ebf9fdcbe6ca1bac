// When files were changed.
//
// A system call is made at some moment between its operation's call and its callback, and Linux stamps it by a clock that
// moves in ticks. So a change keeps both readings, and gets a symbolic time between them when the program asks for that.

import { assume, choose, isNode20, keepsFileTimes, needFileTimes, timeBetween } from '../internal/natives.ts';

// A test may replace the clocks.
const [{ now }, { performance }] = [Date, globalThis];

/** In milliseconds, as most kernels have it. */
const TICK = 4;
/** `Date` leaves out the part of a millisecond that a stamp has. */
const FRACTION = 0.999;
const YEAR = 365 * 86_400_000;

/** The moment of one change. */
export interface Stamp {
  order: number;
  called: number;
  made: number;
  time?: number;
}

/** A time that `utimes` was given. */
export interface Setting {
  given: number;
  time?: number;
}

/** When the operation was called whose system call is being made. */
export const clock: { called?: number } = {};
let count = 0;
/** The stamps that have their times, in order. */
const known: Stamp[] = [];

export const readClock = (): number | undefined => (keepsFileTimes() ? now() : undefined);

export function stamp(): Stamp | undefined {
  const made = readClock();
  return made === undefined ? undefined : { order: count++, called: clock.called ?? made, made };
}

export function timeOf(change: Stamp | Setting): number {
  if (change.time !== undefined) return change.time;
  if ('given' in change) return (change.time = timeAsSet(change.given));
  needFileTimes();
  assume("A file's time lies between 4 ms before the start of its operation and the end.");
  // A later change never has an earlier time, and the nearest ones say all that is known.
  const [before, after] = [known.findLast(it => it.order < change.order), known.find(it => it.order > change.order)];
  const earliest = [change.called - TICK, ...(before ? [before.time!] : [])];
  const latest = [change.made + FRACTION, ...(after ? [after.time!] : [])];
  known.splice(after ? known.indexOf(after) : known.length, 0, change);
  return (change.time = timeBetween(change.made, earliest.length, ...earliest, ...latest));
}

/** For a file that was there when the program started. */
export function timeBeforeStart(): number {
  needFileTimes();
  assume("The project's files were last changed between a year and a second before the program starts.");
  const start = performance.timeOrigin;
  return timeBetween(start - YEAR, 1, start - YEAR, start - 1000);
}

/** No run starts before this. */
const RECENT = Date.UTC(2025, 0);

/**
 * For a time that `utimes` has set. Node 20 takes it through a double of seconds and cuts that to microseconds, which loses one about
 * every other time. For what may be a reading of the clock, both are tried.
 */
function timeAsSet(time: number): number {
  if (time > RECENT)
    return isNode20('files') && choose(2, 'a time is kept exactly', 'a time is rounded down') === 1
      ? time - 0.001
      : time;
  const seconds = Math.floor(time / 1000);
  const cut = seconds * 1000 + Math.floor((time / 1000 - seconds) * 1e6) / 1000;
  return cut !== time && isNode20('files') ? cut : time;
}
