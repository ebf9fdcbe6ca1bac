// The ordered lists of a store and of its indexes.
//
// To order a random id or a reading of the clock makes the search go both ways. So entries with such keys are left unsorted until a
// request depends on their order.

import { compare, isExactKey, type Key } from './idb-keys.ts';
import { includes, isAbove, isBelow, type Range } from './idb-ranges.ts';

/** It never changes. */
export interface Stored {
  key: Key;
  value: unknown;
}

export interface Entry {
  key: Key;
  record: Stored;
}

export interface Table {
  sorted: Entry[];
  loose: Entry[];
}

/** The entries from `start` up to `end`. */
export interface Stretch {
  entries: Entry[];
  start: number;
  end: number;
}

export const newTable = (): Table => ({ sorted: [], loose: [] });
export const copyOfTable = ({ sorted, loose }: Table): Table => ({ sorted: sorted.slice(), loose: loose.slice() });

const inOrder = (one: Entry, other: Entry) => compare(one.key, other.key) || compare(one.record.key, other.record.key);
const isSortable = ({ key, record }: Entry) => isExactKey(key) && isExactKey(record.key);
const whole = (entries: Entry[]): Stretch => ({ entries, start: 0, end: entries.length });

/** The place of the first that passes a test, which all later ones pass too. */
export function firstWhere({ entries, start, end }: Stretch, passes: (entry: Entry) => boolean) {
  while (start < end) {
    const middle = (start + end) >>> 1;
    if (passes(entries[middle])) end = middle;
    else start = middle + 1;
  }
  return start;
}

function placeOf({ sorted }: Table, entry: Entry) {
  // Keys mostly rise.
  if (sorted.length === 0 || inOrder(sorted[sorted.length - 1], entry) < 0) return sorted.length;
  return firstWhere(whole(sorted), other => inOrder(other, entry) >= 0);
}

export function insert(table: Table, entry: Entry) {
  if (isSortable(entry)) table.sorted.splice(placeOf(table, entry), 0, entry);
  else table.loose.push(entry);
}

export function remove(table: Table, entry: Entry) {
  const found = isSortable(entry) ? table.sorted[placeOf(table, entry)] : undefined;
  if (found?.record === entry.record) table.sorted.splice(placeOf(table, entry), 1);
  else table.loose = table.loose.filter(other => other.record !== entry.record);
}

function sortedWithin({ sorted }: Table, range: Range): Stretch {
  if (range.isPoint && !isExactKey(range.lower!)) return whole(sorted.filter(entry => includes(range, entry.key)));
  const start = firstWhere(whole(sorted), entry => !isBelow(range, entry.key));
  const end = firstWhere({ entries: sorted, start, end: sorted.length }, entry => isAbove(range, entry.key));
  return { entries: sorted, start, end };
}

const looseWithin = ({ loose }: Table, range: Range) => loose.filter(entry => includes(range, entry.key));

/** In no particular order. */
export function within(table: Table, range: Range): Entry[] {
  const { entries, start, end } = sortedWithin(table, range);
  return entries.slice(start, end).concat(looseWithin(table, range));
}

export function orderedWithin(table: Table, range: Range): Stretch {
  return table.loose.length === 0 ? sortedWithin(table, range) : whole(within(table, range).sort(inOrder));
}
