// `IDBDatabase` and `IDBTransaction`: https://w3c.github.io/IndexedDB/#database-interface

import { defineInterface, fail, namesOf, toDictionary, toEnum, toName, toText, toTextOrTexts } from './idb-binding.ts';
import { isKeyPath } from './idb-keys.ts';
import { closeIfDone, type Connection, type StoreSchema } from './idb-schema.ts';
import { BAD_KEY_PATH, NO_UPGRADE, STORE_EXISTS, addPart, deletePart, storeHandle } from './idb-stores.ts';
import { abort, begin, commit, requireActive, requireUnfinished, storesOf, upgrades } from './idb-transactions.ts';
import type { Transaction } from './idb-transactions.ts';

const MODES = ['readonly', 'readwrite', 'versionchange'] as const;
const DURABILITIES = ['default', 'strict', 'relaxed'];

const storeNamed = (stores: StoreSchema[], name: string) =>
  stores.find(store => store.name === name) ?? fail('NotFoundError', 'The specified object store was not found.');

function activeUpgrade(connection: Connection) {
  const transaction = upgrades.get(connection) ?? fail('InvalidStateError', NO_UPGRADE);
  requireActive(transaction);
  return transaction;
}

function createObjectStore(connection: Connection, givenName: unknown, givenOptions: unknown) {
  const name = toName(givenName);
  const { autoIncrement, keyPath: givenPath } = toDictionary(givenOptions, 'IDBObjectStoreParameters');
  const keyPath = givenPath == null ? null : toTextOrTexts(givenPath);
  const [transaction, { schema }] = [activeUpgrade(connection), connection];
  if (keyPath !== null && !isKeyPath(keyPath)) fail('SyntaxError', BAD_KEY_PATH);
  if (schema.stores.some(store => store.name === name)) fail('ConstraintError', STORE_EXISTS);
  if (autoIncrement && keyPath !== null && (keyPath === '' || typeof keyPath !== 'string')) {
    fail('InvalidAccessError', 'The autoIncrement option was set but the keyPath option was empty or an array.');
  }
  const store = { id: schema.nextId++, name, keyPath, autoIncrement: !!autoIncrement, indexes: [], isDeleted: false };
  addPart<StoreSchema>(transaction.upgrade!, schema.stores, store);
  return storeHandle(transaction, store);
}

function deleteObjectStore(connection: Connection, given: unknown) {
  const [name, { upgrade }, { stores }] = [toText(given), activeUpgrade(connection), connection.schema];
  deletePart(upgrade!, stores, storeNamed(stores, name));
}

function transaction(connection: Connection, givenNames: unknown, givenMode: unknown, options: unknown) {
  const [given, mode] = [toTextOrTexts(givenNames), toEnum(givenMode, 'IDBTransactionMode', MODES)];
  const { durability } = toDictionary(options, 'IDBTransactionOptions');
  const hint = toEnum(durability, 'IDBTransactionDurability', DURABILITIES);
  const upgrade = upgrades.get(connection);
  if (upgrade && upgrade.state !== 'finished') fail('InvalidStateError', 'A version change transaction is running.');
  if (upgrade || connection.isClosing) fail('InvalidStateError', 'The database connection is closing.');
  const names = typeof given === 'string' ? [given] : given;
  const stores = connection.schema.stores.filter(store => names.includes(store.name));
  if (!names.every(name => stores.some(store => store.name === name))) {
    fail('NotFoundError', 'One of the specified object stores was not found.');
  }
  if (stores.length === 0) fail('InvalidAccessError', 'The storeNames parameter was empty.');
  if (mode === 'versionchange')
    fail('TypeError', `The mode provided ('${mode}') is not one of 'readonly' or 'readwrite'.`);
  return begin(connection, stores, mode, hint).object;
}

function close(connection: Connection) {
  connection.isClosing = true;
  closeIfDone(connection);
}

defineInterface<Connection>('IDBDatabase', 'connection', 'EventTarget', {
  getters: {
    name: ({ link }) => link.name,
    version: ({ version }) => version,
    objectStoreNames: ({ schema }) => namesOf(schema.stores),
  },
  operations: {
    transaction: [1, transaction],
    close: [0, close],
    createObjectStore: [1, createObjectStore],
    deleteObjectStore: [1, deleteObjectStore],
  },
  handlers: 'abort close error versionchange',
});

function objectStore(transaction: Transaction, given: unknown) {
  const name = toText(given);
  requireUnfinished(transaction);
  return storeHandle(transaction, storeNamed(storesOf(transaction), name));
}

function requireUndecided({ state }: Transaction) {
  if (state === 'committing' || state === 'finished') fail('InvalidStateError', 'The transaction has finished.');
}

function commitByScript(transaction: Transaction) {
  requireUndecided(transaction);
  if (transaction.state !== 'active') fail('InvalidStateError', 'The transaction is not active.');
  commit(transaction);
}

function abortByScript(transaction: Transaction) {
  requireUndecided(transaction);
  abort(transaction, null);
}

defineInterface<Transaction>('IDBTransaction', 'transaction', 'EventTarget', {
  getters: {
    objectStoreNames: transaction => namesOf(storesOf(transaction)),
    mode: ({ mode }) => mode,
    durability: ({ durability }) => durability,
    db: ({ connection }) => connection.object,
    error: ({ error }) => error,
  },
  operations: { objectStore: [1, objectStore], commit: [0, commitByScript], abort: [0, abortByScript] },
  handlers: 'abort complete error',
});
