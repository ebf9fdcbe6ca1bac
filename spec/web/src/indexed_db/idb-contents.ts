// What a store holds, and the operations that change it: https://w3c.github.io/IndexedDB/#database-operations

import { exception } from './idb-binding.ts';
import { indexKeys, inject, type Key, type KeyPath } from './idb-keys.ts';
import { EVERYTHING, only, type Range } from './idb-ranges.ts';
import type { IndexSchema, StoreSchema } from './idb-schema.ts';
import { copyOfTable, insert, newTable, remove, within, type Stored, type Table } from './idb-tables.ts';

/** The schema changes at once, and these only when the requests before that have run. */
interface Index {
  id: number;
  name: string;
  keyPath: KeyPath;
  isUnique: boolean;
  isMultiEntry: boolean;
  table: Table;
}

/** It holds only what a structured clone can. Once it is committed it never changes. */
export interface Contents {
  table: Table;
  indexes: Index[];
  /** The key generator's current number, less one, which a float can still hold. */
  lastKey: number;
}

const MOST_GENERATED = 2 ** 53;

export const newContents = (): Contents => ({ table: newTable(), indexes: [], lastKey: 0 });

export const copyOfContents = ({ table, indexes, lastKey }: Contents): Contents => ({
  table: copyOfTable(table),
  indexes: indexes.map(index => ({ ...index, table: copyOfTable(index.table) })),
  lastKey,
});

export const tableOf = (contents: Contents, index?: IndexSchema) =>
  (index ? contents.indexes.find(({ id }) => id === index.id)! : contents).table;

const keysIn = (index: Index, value: unknown) => indexKeys(value, index.keyPath, index.isMultiEntry);

const clashes = (index: Index, keys: Key[], replaced?: Stored) =>
  index.isUnique && keys.some(key => within(index.table, only(key)).some(entry => entry.record !== replaced));

function erase(contents: Contents, record: Stored) {
  remove(contents.table, { key: record.key, record });
  for (const index of contents.indexes)
    keysIn(index, record.value).forEach(key => remove(index.table, { key, record }));
}

/** Gives the key. If it throws it has changed nothing. */
export function store(contents: Contents, schema: StoreSchema, value: unknown, given: Key | undefined, isNew: boolean) {
  const key = given ?? contents.lastKey + 1;
  if (given === undefined) {
    if (contents.lastKey >= MOST_GENERATED) throw exception('ConstraintError', 'Maximum key generator value reached.');
    if (schema.keyPath !== null) inject(value, schema.keyPath as string, key as number);
  }
  const replaced = within(contents.table, only(key))[0]?.record;
  if (replaced && isNew) throw exception('ConstraintError', 'Key already exists in the object store.');
  const keys = contents.indexes.map(index => keysIn(index, value));
  const clash = contents.indexes.find((index, place) => clashes(index, keys[place], replaced));
  if (clash) {
    const reason = 'at least one key does not satisfy the uniqueness requirements.';
    throw exception('ConstraintError', `Unable to add key to index '${clash.name}': ${reason}`);
  }

  if (replaced) erase(contents, replaced);
  const record = { key, value };
  insert(contents.table, { key, record });
  contents.indexes.forEach(({ table }, place) => keys[place].forEach(key => insert(table, { key, record })));
  if (schema.autoIncrement && typeof key === 'number' && key > contents.lastKey) {
    contents.lastKey = Math.floor(Math.min(key, MOST_GENERATED));
  }
  return key;
}

export function deleteRecords(contents: Contents, range: Range) {
  for (const { record } of within(contents.table, range)) erase(contents, record);
}

export function clear(contents: Contents) {
  for (const holder of [contents, ...contents.indexes]) holder.table = newTable();
}

export function addIndex(contents: Contents, { id, name, keyPath, isUnique, isMultiEntry }: IndexSchema) {
  const index = { id, name, keyPath, isUnique, isMultiEntry, table: newTable() };
  for (const { record } of within(contents.table, EVERYTHING)) {
    const keys = keysIn(index, record.value);
    if (clashes(index, keys)) throw exception('ConstraintError', 'Duplicate index keys exist in the object store.');
    keys.forEach(key => insert(index.table, { key, record }));
  }
  contents.indexes.push(index);
}

export function removeIndex(contents: Contents, { id }: IndexSchema) {
  contents.indexes = contents.indexes.filter(index => index.id !== id);
}
