// The requests that stores and indexes have in common, all of which only read.

import { defineInterface, exposed, fail, isObject, toDictionary, toWhole } from './idb-binding.ts';
import { tableOf } from './idb-contents.ts';
import { describe, entriesOf, entryAfter, isDeleted, isUnique, openCursor, toDirection } from './idb-cursors.ts';
import type { Direction, Source } from './idb-cursors.ts';
import { copyOf } from './idb-keys.ts';
import { mayBeRange, toRange, toRequiredRange } from './idb-ranges.ts';
import { within, type Entry, type Stretch } from './idb-tables.ts';
import { contentsOf, requireActive, submit } from './idb-transactions.ts';

interface Snapshot {
  kind: 'record';
  object: object;
  key: unknown;
  primaryKey: unknown;
  value: unknown;
}

interface Options {
  query: unknown;
  count: number | undefined;
  direction: Direction;
}

type Reader = (entry: Entry) => unknown;

defineInterface<Snapshot>('IDBRecord', 'record', undefined, {
  getters: { key: it => it.key, primaryKey: it => it.primaryKey, value: it => it.value },
});

const valueOf: Reader = ({ record }) => copyOf(record.value);
const primaryKeyOf: Reader = ({ record }) => copyOf(record.key);
const snapshotOf: Reader = entry =>
  exposed<Snapshot>('IDBRecord', {
    kind: 'record',
    key: copyOf(entry.key),
    primaryKey: primaryKeyOf(entry),
    value: valueOf(entry),
  }).object;

export function requirePresent(source: Source) {
  if (!isDeleted(source)) return;
  fail('InvalidStateError', `The ${source.index ? 'index or its object store' : 'object store'} has been deleted.`);
}

function requireUsable(source: Source) {
  requirePresent(source);
  requireActive(source.transaction);
}

export const request = (source: Source, method: string, run: () => unknown) =>
  submit(source.transaction, source.object, describe(method, source), run);

function getOne(source: Source, method: string, read: Reader, query: unknown) {
  requireUsable(source);
  const range = toRequiredRange(query);
  return request(source, method, () => {
    const { entries, start, end } = entriesOf(source, range);
    return start < end ? read(entries[start]) : undefined;
  });
}

function count(source: Source, query: unknown) {
  requireUsable(source);
  const [range, { transaction, store, index }] = [toRange(query), source];
  return request(source, 'count', () => within(tableOf(contentsOf(transaction, store), index), range).length);
}

const toCount = (value: unknown) => (value === undefined ? undefined : toWhole(value, 'unsigned long'));

function toOptions(value: unknown): Options {
  const given = toDictionary(value, 'IDBGetAllOptions');
  return { count: toCount(given.count), direction: toDirection(given.direction), query: given.query };
}

function take(stretch: Stretch, direction: Direction, most: number) {
  const { entries, start, end } = stretch;
  if (!isUnique(direction)) {
    const length = Math.min(most, end - start);
    return direction === 'next' ? entries.slice(start, start + length) : entries.slice(end - length, end).reverse();
  }
  const taken: Entry[] = [];
  for (let next; taken.length < most && (next = entryAfter(stretch, direction, next));) taken.push(next);
  return taken;
}

function getMany(source: Source, method: string, read: Reader, { query, count, direction }: Options) {
  const range = toRange(query);
  return request(source, method, () => take(entriesOf(source, range), direction, count || Infinity).map(read));
}

function getAll(source: Source, method: string, read: Reader, query: unknown, given: unknown) {
  const count = toCount(given);
  requireUsable(source);
  const hasOptions = isObject(query) && !mayBeRange(query);
  return getMany(source, method, read, hasOptions ? toOptions(query) : { query, count, direction: 'next' });
}

function getAllRecords(source: Source, given: unknown) {
  const options = toOptions(given);
  requireUsable(source);
  return getMany(source, 'getAllRecords', snapshotOf, options);
}

function open(source: Source, query: unknown, given: unknown, isKeyOnly: boolean) {
  const direction = toDirection(given);
  requireUsable(source);
  return openCursor(source, toRange(query), direction, isKeyOnly);
}

export const QUERIES: Record<string, [number, (source: Source, first: unknown, second: unknown) => object]> = {
  get: [1, (source, query) => getOne(source, 'get', valueOf, query)],
  getKey: [1, (source, query) => getOne(source, 'getKey', primaryKeyOf, query)],
  getAll: [0, (source, query, count) => getAll(source, 'getAll', valueOf, query, count)],
  getAllKeys: [0, (source, query, count) => getAll(source, 'getAllKeys', primaryKeyOf, query, count)],
  getAllRecords: [0, getAllRecords],
  count: [0, count],
  openCursor: [0, (source, query, direction) => open(source, query, direction, false)],
  openKeyCursor: [0, (source, query, direction) => open(source, query, direction, true)],
};
