// Cursors: https://w3c.github.io/IndexedDB/#cursor-interface

import { defineInterface, exposed, fail, toEnum, toWhole } from './idb-binding.ts';
import { deleteRecords, store, tableOf } from './idb-contents.ts';
import { newRequest, type Request } from './idb-events.ts';
import { ABSENT, compare, copyOf, equals, keyAt, toKey, type Key } from './idb-keys.ts';
import { hasQuirk } from './idb-natives.ts';
import { only, type Range } from './idb-ranges.ts';
import type { IndexSchema, StoreSchema } from './idb-schema.ts';
import { firstWhere, orderedWithin, type Entry, type Stretch } from './idb-tables.ts';
import {
  contentsOf,
  requireActive,
  requireWritable,
  submit,
  submitMove,
  type Transaction,
} from './idb-transactions.ts';

const { DOMException, structuredClone } = globalThis;

/** Firefox's `dom.indexedDB.maxPreloadExtraRecords`. */
const PRELOADED = 64;
const DIRECTIONS = ['next', 'nextunique', 'prev', 'prevunique'] as const;
export type Direction = (typeof DIRECTIONS)[number];
export const toDirection = (value: unknown) => toEnum(value, 'IDBCursorDirection', DIRECTIONS);

/** The handle of a store, or of one of its indexes. */
export interface Source {
  object: object;
  transaction: Transaction;
  store: StoreSchema;
  index: IndexSchema | undefined;
}

interface Cursor {
  kind: 'cursor';
  object: object;
  source: Source;
  request: Request;
  range: Range;
  direction: Direction;
  isKeyOnly: boolean;
  position: Entry | undefined;
  /** The program's copies, which it may change. */
  shown: { key?: unknown; primaryKey?: unknown; value?: unknown };
  /** What Firefox would have read ahead. A new request discards it. */
  preloaded: { stretch: Stretch; epoch: object } | undefined;
  hasValue: boolean;
  isPastEnd: boolean;
}

/** Where a cursor is to go at least. */
interface Goal {
  key: Key;
  primaryKey: Key | undefined;
}

export const isDeleted = ({ store, index }: Source) => store.isDeleted || !!index?.isDeleted;
export const describe = (method: string, { store, index }: Source) =>
  `\`${method}\` on "${store.name}${index ? `.${index.name}` : ''}"`;

export const entriesOf = ({ transaction, store, index }: Source, range: Range) =>
  orderedWithin(tableOf(contentsOf(transaction, store), index), range);

/** The program's getters may run meanwhile, and must make no request. */
export function cloneIn(transaction: Transaction, value: unknown) {
  transaction.state = 'inactive';
  try {
    return structuredClone(value);
  } catch (error) {
    if (error instanceof DOMException && error.name === 'DataCloneError') fail(error.name, error.message);
    throw error;
  } finally {
    if (transaction.state === 'inactive') transaction.state = 'active';
  }
}

const signOf = (direction: Direction) => (direction === 'next' || direction === 'nextunique' ? 1 : -1);
export const isUnique = (direction: Direction) => direction === 'nextunique' || direction === 'prevunique';

/** Above 0 if the entry lies beyond the goal. */
function lead(entry: Entry, { key, primaryKey }: Goal, direction: Direction) {
  const order = compare(entry.key, key) || (primaryKey === undefined ? 0 : compare(entry.record.key, primaryKey));
  return signOf(direction) * order;
}

/** https://w3c.github.io/IndexedDB/#cursor-iteration-operation, one round. */
export function entryAfter(stretch: Stretch, direction: Direction, position?: Entry, goal?: Goal): Entry | undefined {
  const from = position && { key: position.key, primaryKey: isUnique(direction) ? undefined : position.record.key };
  const isAhead = (entry: Entry) =>
    (!from || lead(entry, from, direction) > 0) && (!goal || lead(entry, goal, direction) >= 0);
  const place = signOf(direction) > 0 ? firstWhere(stretch, isAhead) : firstWhere(stretch, it => !isAhead(it)) - 1;
  if (place < stretch.start || place >= stretch.end) return undefined;
  const { entries } = stretch;
  if (direction !== 'prevunique') return entries[place];
  return entries[firstWhere(stretch, entry => compare(entry.key, entries[place].key) >= 0)];
}

/** The next entry as Firefox's `advance` has it for unique keys: either way, those of one key come in rising order. */
function duplicateAfter(stretch: Stretch, direction: Direction, position: Entry) {
  const next = entryAfter(stretch, 'next', position);
  return next && compare(next.key, position.key) === 0 ? next : entryAfter(stretch, direction, position);
}

function seek(stretch: Stretch, { direction, position }: Cursor, count: number, goal?: Goal) {
  const first = entryAfter(stretch, direction, position, goal);
  function goOn(after: typeof duplicateAfter) {
    let found = first;
    for (let left = count - 1; found && left > 0; left--) found = after(stretch, direction, found);
    return found;
  }
  const found = goOn(entryAfter);
  const other = isUnique(direction) ? goOn(duplicateAfter) : found;
  return other !== found && hasQuirk('AdvanceCountsDuplicates') ? other : found;
}

/** Gives the request's result. */
function arrive(cursor: Cursor, found: Entry | undefined) {
  cursor.isPastEnd = !found;
  if (!found) return null;
  const value = cursor.isKeyOnly ? undefined : copyOf(found.record.value);
  cursor.shown = { key: copyOf(found.key), primaryKey: copyOf(found.record.key), value };
  cursor.position = found;
  cursor.hasValue = true;
  return cursor.object;
}

function preload({ entries, start, end }: Stretch, { direction }: Cursor, found: Entry): Stretch {
  const place = entries.indexOf(found, start);
  const ahead =
    signOf(direction) > 0
      ? entries.slice(place + 1, Math.min(end, place + 1 + PRELOADED))
      : entries.slice(Math.max(start, place - PRELOADED), place);
  return { entries: ahead, start: 0, end: ahead.length };
}

function iterate(cursor: Cursor, method: string, count: number, goal?: Goal) {
  const { source, range, request, preloaded } = cursor;
  const { transaction } = source;
  const [what, { epoch }] = [describe(method, source), transaction];
  cursor.hasValue = false;

  const atHand = preloaded?.epoch === epoch ? seek(preloaded.stretch, cursor, count, goal) : undefined;
  const matters = () =>
    transaction.operations.length > 0 || seek(entriesOf(source, range), cursor, count, goal)?.record !== atHand!.record;
  if (atHand && matters() && hasQuirk('CursorPreloads')) {
    return submitMove(transaction, request, what, true, () => arrive(cursor, atHand));
  }
  submitMove(transaction, request, what, false, () => {
    const stretch = entriesOf(source, range);
    const found = seek(stretch, cursor, count, goal);
    // Firefox does not watch for requests until the cursor has its first record.
    const since = cursor.position ? epoch : transaction.epoch;
    if (!atHand) cursor.preloaded = found && { stretch: preload(stretch, cursor, found), epoch: since };
    return arrive(cursor, found);
  });
}

export function openCursor(source: Source, range: Range, direction: Direction, isKeyOnly: boolean) {
  const cursor = exposed<Cursor>(isKeyOnly ? 'IDBCursor' : 'IDBCursorWithValue', {
    kind: 'cursor',
    source,
    request: newRequest(source.object, source.transaction.object),
    range,
    direction,
    isKeyOnly,
    position: undefined,
    shown: {},
    preloaded: undefined,
    hasValue: false,
    isPastEnd: false,
  });
  source.transaction.epoch = {};
  iterate(cursor, isKeyOnly ? 'openKeyCursor' : 'openCursor', 1);
  return cursor.request.object;
}

function requireSource({ source }: Cursor) {
  if (isDeleted(source)) fail('InvalidStateError', "The cursor's source or effective object store has been deleted.");
}

function requireValue(cursor: Cursor) {
  requireSource(cursor);
  if (!cursor.hasValue) fail('InvalidStateError', 'The cursor is being iterated or has iterated past its end.');
}

function requireAhead({ position, direction }: Cursor, goal: Goal) {
  if (lead(position!, goal, direction) < 0) return goal;
  fail(
    'DataError',
    `The parameter is ${signOf(direction) > 0 ? 'less' : 'greater'} than or equal to this cursor's position.`,
  );
}

/** Gives the key of the record that it may change. */
function requireRecord(cursor: Cursor) {
  requireWritable(cursor.source.transaction);
  requireValue(cursor);
  if (cursor.isKeyOnly) fail('InvalidStateError', 'The cursor is a key cursor.');
  return cursor.position!.record.key;
}

function advance(cursor: Cursor, given: unknown) {
  const count = toWhole(given, 'unsigned long');
  if (count === 0) fail('TypeError', 'A count argument with value 0 (zero) was supplied, must be greater than 0.');
  requireActive(cursor.source.transaction);
  requireValue(cursor);
  iterate(cursor, 'advance', count);
}

function continueTo(cursor: Cursor, key: unknown) {
  requireActive(cursor.source.transaction);
  requireValue(cursor);
  const goal = key === undefined ? undefined : requireAhead(cursor, { key: toKey(key), primaryKey: undefined });
  iterate(cursor, 'continue', 1, goal);
}

function continuePrimaryKey(cursor: Cursor, key: unknown, primaryKey: unknown) {
  requireActive(cursor.source.transaction);
  requireSource(cursor);
  if (!cursor.source.index) fail('InvalidAccessError', "The cursor's source is not an index.");
  if (isUnique(cursor.direction)) fail('InvalidAccessError', "The cursor's direction is not 'next' or 'prev'.");
  requireValue(cursor);
  iterate(cursor, 'continuePrimaryKey', 1, requireAhead(cursor, { key: toKey(key), primaryKey: toKey(primaryKey) }));
}

function update(cursor: Cursor, value: unknown) {
  const [key, { transaction, store: schema }] = [requireRecord(cursor), cursor.source];
  const clone = cloneIn(transaction, value);
  requireActive(transaction);
  const own = schema.keyPath === null ? key : keyAt(clone, schema.keyPath);
  if (own === undefined || own === ABSENT || !equals(own, key)) {
    fail('DataError', "The key path of the value parameter gives another key than the cursor's effective key.");
  }
  const run = () => copyOf(store(contentsOf(transaction, schema), schema, clone, key, false));
  return submit(transaction, cursor.object, describe('update', cursor.source), run);
}

function deleteRecord(cursor: Cursor) {
  const [key, { transaction, store }] = [requireRecord(cursor), cursor.source];
  const run = () => deleteRecords(contentsOf(transaction, store), only(key));
  return submit(transaction, cursor.object, describe('delete', cursor.source), run);
}

const shown = (cursor: Cursor) => (cursor.isPastEnd && !hasQuirk('CursorKeepsLast') ? {} : cursor.shown);

defineInterface<Cursor>('IDBCursor', 'cursor', undefined, {
  getters: {
    source: cursor => cursor.source.object,
    direction: cursor => cursor.direction,
    key: cursor => shown(cursor).key,
    primaryKey: cursor => shown(cursor).primaryKey,
    request: cursor => cursor.request.object,
  },
  operations: {
    advance: [1, advance],
    continue: [0, continueTo],
    continuePrimaryKey: [2, continuePrimaryKey],
    update: [1, update],
    delete: [0, deleteRecord],
  },
});
defineInterface<Cursor>('IDBCursorWithValue', 'cursor', 'IDBCursor', { getters: { value: it => shown(it).value } });
