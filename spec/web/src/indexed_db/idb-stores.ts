// `IDBObjectStore` and `IDBIndex`: https://w3c.github.io/IndexedDB/#object-store-interface

import { defineInterface, exposed, fail, namesOf, toDictionary, toName, toText, toTextOrTexts } from './idb-binding.ts';
import { addIndex, clear, deleteRecords, removeIndex, store as storeRecord } from './idb-contents.ts';
import { cloneIn, describe, type Source } from './idb-cursors.ts';
import { ABSENT, canInject, copyOf, isKeyPath, keyAt, toKey, type Key } from './idb-keys.ts';
import { QUERIES, request, requirePresent } from './idb-queries.ts';
import { toRequiredRange } from './idb-ranges.ts';
import type { IndexSchema, StoreSchema } from './idb-schema.ts';
import { contentsOf, requireActive, requireUnfinished, requireWritable, submitUnheard } from './idb-transactions.ts';
import type { Transaction, Upgrade } from './idb-transactions.ts';

interface Store extends Source {
  kind: 'store';
  /** The program's copy. */
  keyPath: unknown;
}

interface Index extends Source {
  kind: 'index';
  index: IndexSchema;
  owner: Store;
  keyPath: unknown;
}

export const NO_UPGRADE = 'The database is not running a version change transaction.';
export const BAD_KEY_PATH = 'The keyPath option is not a valid key path.';
export const STORE_EXISTS = 'An object store with the specified name already exists.';
const INDEX_EXISTS = 'An index with the specified name already exists.';

function handleOf(transaction: Transaction, schema: object, make: () => Source) {
  if (!transaction.handles.has(schema)) transaction.handles.set(schema, make().object);
  return transaction.handles.get(schema)!;
}

export const storeHandle = (transaction: Transaction, store: StoreSchema) =>
  handleOf(transaction, store, () => {
    const keyPath = copyOf(store.keyPath);
    return exposed<Store>('IDBObjectStore', { kind: 'store', transaction, store, index: undefined, keyPath });
  });

const indexHandle = (owner: Store, index: IndexSchema) =>
  handleOf(owner.transaction, index, () => {
    const { transaction, store } = owner;
    const keyPath = copyOf(index.keyPath);
    return exposed<Index>('IDBIndex', { kind: 'index', transaction, store, index, owner, keyPath });
  });

// Changes to the schema, each with what an abort does to it: https://w3c.github.io/IndexedDB/#abort-upgrade-transaction

type Part = StoreSchema | IndexSchema;

function takeOut<T extends Part>(list: T[], part: T) {
  list.splice(list.indexOf(part), 1);
  part.isDeleted = true;
}

export function addPart<T extends Part>({ undo }: Upgrade, list: T[], part: T) {
  list.push(part);
  undo.push(() => takeOut(list, part));
}

export function deletePart<T extends Part>({ undo }: Upgrade, list: T[], part: T) {
  takeOut(list, part);
  undo.push(() => {
    list.push(part);
    part.isDeleted = false;
  });
}

function rename({ undo, firstId }: Upgrade, list: Part[], part: Part, name: string, clash: string) {
  const old = part.name;
  if (name !== old && list.some(other => other.name === name)) fail('ConstraintError', clash);
  part.name = name;
  if (part.id < firstId) undo.push(() => (part.name = old));
}

const upgradeOf = ({ transaction }: Source) => transaction.upgrade ?? fail('InvalidStateError', NO_UPGRADE);

function requireUpgrade(handle: Store) {
  const upgrade = upgradeOf(handle);
  requirePresent(handle);
  requireActive(handle.transaction);
  return upgrade;
}

const indexNamed = ({ store }: Store, name: string) =>
  store.indexes.find(index => index.name === name) ?? fail('NotFoundError', 'The specified index was not found.');

function createIndex(handle: Store, givenName: unknown, givenPath: unknown, givenOptions: unknown) {
  const [name, keyPath] = [toName(givenName), toTextOrTexts(givenPath)];
  const { multiEntry, unique } = toDictionary(givenOptions, 'IDBIndexParameters');
  const [upgrade, { transaction, store }] = [requireUpgrade(handle), handle];
  if (store.indexes.some(index => index.name === name)) fail('ConstraintError', INDEX_EXISTS);
  if (!isKeyPath(keyPath)) fail('SyntaxError', 'The keyPath argument contains an invalid key path.');
  if (multiEntry && typeof keyPath !== 'string') {
    fail('InvalidAccessError', 'The keyPath argument was an array and the multiEntry option is true.');
  }
  const id = transaction.connection.schema.nextId++;
  const index = { id, name, keyPath, isUnique: !!unique, isMultiEntry: !!multiEntry, isDeleted: false };
  addPart(upgrade, store.indexes, index);
  submitUnheard(transaction, describe('createIndex', handle), () => addIndex(contentsOf(transaction, store), index));
  return indexHandle(handle, index);
}

function deleteIndex(handle: Store, given: unknown) {
  const [name, upgrade, { transaction, store }] = [toText(given), requireUpgrade(handle), handle];
  const index = indexNamed(handle, name);
  deletePart(upgrade, store.indexes, index);
  submitUnheard(transaction, describe('deleteIndex', handle), () => removeIndex(contentsOf(transaction, store), index));
}

// Changes to records.

function requireChangeable(handle: Store) {
  requirePresent(handle);
  requireWritable(handle.transaction);
}

/** It is undefined if the generator is to make it. */
function inlineKey({ keyPath, autoIncrement }: StoreSchema, clone: unknown): Key | undefined {
  const key = keyAt(clone, keyPath!);
  if (key === undefined)
    fail('DataError', "Evaluating the object store's key path yielded a value that is not a valid key.");
  if (key !== ABSENT) return key;
  if (!autoIncrement) fail('DataError', "Evaluating the object store's key path did not yield a value.");
  if (!canInject(clone, keyPath as string)) fail('DataError', 'A generated key could not be inserted into the value.');
  return undefined;
}

function addOrPut(handle: Store, method: 'add' | 'put', value: unknown, given: unknown) {
  const { transaction, store } = handle;
  requireChangeable(handle);
  if (store.keyPath !== null && given !== undefined) {
    fail('DataError', 'The object store uses in-line keys and the key parameter was provided.');
  } else if (store.keyPath === null && !store.autoIncrement && given === undefined) {
    const reason = 'uses out-of-line keys and has no key generator and the key parameter was not provided';
    fail('DataError', `The object store ${reason}.`);
  }
  const outer = given === undefined ? undefined : toKey(given);
  const clone = cloneIn(transaction, value);
  // A getter may have aborted it.
  requireActive(transaction);
  const key = store.keyPath === null ? outer : inlineKey(store, clone);
  const run = () => copyOf(storeRecord(contentsOf(transaction, store), store, clone, key, method === 'add'));
  return request(handle, method, run);
}

function deleteRange(handle: Store, query: unknown) {
  requireChangeable(handle);
  const range = toRequiredRange(query);
  return request(handle, 'delete', () => deleteRecords(contentsOf(handle.transaction, handle.store), range));
}

function clearStore(handle: Store) {
  requireChangeable(handle);
  return request(handle, 'clear', () => clear(contentsOf(handle.transaction, handle.store)));
}

function index(handle: Store, given: unknown) {
  const name = toText(given);
  requirePresent(handle);
  requireUnfinished(handle.transaction);
  return indexHandle(handle, indexNamed(handle, name));
}

defineInterface<Store>('IDBObjectStore', 'store', undefined, {
  getters: {
    name: ({ store }) => store.name,
    keyPath: handle => handle.keyPath,
    indexNames: ({ store }) => namesOf(store.isDeleted ? [] : store.indexes),
    transaction: ({ transaction }) => transaction.object,
    autoIncrement: ({ store }) => store.autoIncrement,
  },
  setters: {
    name(handle, given) {
      const name = toText(given);
      rename(requireUpgrade(handle), handle.transaction.connection.schema.stores, handle.store, name, STORE_EXISTS);
    },
  },
  operations: {
    put: [1, (handle, value, key) => addOrPut(handle, 'put', value, key)],
    add: [1, (handle, value, key) => addOrPut(handle, 'add', value, key)],
    delete: [1, deleteRange],
    clear: [0, clearStore],
    ...QUERIES,
    index: [1, index],
    createIndex: [2, createIndex],
    deleteIndex: [1, deleteIndex],
  },
});

defineInterface<Index>('IDBIndex', 'index', undefined, {
  getters: {
    name: ({ index }) => index.name,
    objectStore: ({ owner }) => owner.object,
    keyPath: handle => handle.keyPath,
    multiEntry: ({ index }) => index.isMultiEntry,
    unique: ({ index }) => index.isUnique,
  },
  setters: {
    name(handle, given) {
      const [name, upgrade] = [toText(given), upgradeOf(handle)];
      requireActive(handle.transaction);
      requirePresent(handle);
      rename(upgrade, handle.store.indexes, handle.index, name, INDEX_EXISTS);
    },
  },
  operations: QUERIES,
});
