// The life of a transaction: https://w3c.github.io/IndexedDB/#transaction-lifecycle
//
// It has one task under way at a time, which runs its oldest request and fires the event. Nothing can see that the request
// has not run sooner, since the transaction has the lock and works on copies.

import { at, chooseTold, here, noteUse, type Place } from '../scripted/primitives.ts';
import { exception, exposed, fail } from './idb-binding.ts';
import { copyOfContents, newContents, type Contents } from './idb-contents.ts';
import { fireEnd, fireError, fireSuccess, newRequest, type Request } from './idb-events.ts';
import { addReader, overdue, removeReader, type Reader } from './idb-lateness.ts';
import { affect, afterCheckpoint, backend, hasQuirk, later } from './idb-natives.ts';
import { closeIfDone, markClosed, type Connection, type Link, type StoreSchema } from './idb-schema.ts';

const { DOMException, Map, Set } = globalThis;

interface Operation {
  /** A change to an index has none. */
  request?: Request;
  what: string;
  place: Place;
  /** A cursor's has this. In Firefox, one whose record is at hand may overtake the others. */
  move?: { isPreloaded: boolean };
  /** Gives the result, or throws the error. */
  run(): unknown;
}

export interface Upgrade {
  /** What puts the schema back, the oldest first. */
  undo: (() => void)[];
  /** Stores and indexes from this id on are new. */
  firstId: number;
  /** Follows its last event. */
  afterwards(hasCommitted: boolean): void;
}

export interface Transaction {
  kind: 'transaction';
  object: object;
  connection: Connection;
  place: Place;
  mode: 'readonly' | 'readwrite' | 'versionchange';
  durability: string;
  /** An upgrade has all of its connection's instead. */
  stores: StoreSchema[];
  upgrade: Upgrade | undefined;
  state: 'active' | 'inactive' | 'committing' | 'finished';
  error: DOMException | null;
  /** In Chromium: why it is to abort when its requests have run. */
  doom: DOMException | undefined;
  operations: Operation[];
  /** One of those has been preloaded. */
  mayOvertake: boolean;
  /** Of the stores that it has used, by id. Those of one that may write are its own copies. */
  contents: Map<number, Contents>;
  /** Its objects for stores and indexes. */
  handles: Map<object, object>;
  /** Each new request replaces it. A count would keep an endless chain of requests from repeating a state. */
  epoch: object;
  reader: Reader | undefined;
  /** How many things it waits for before its first answer: its lock, late readers, and the opening. */
  obstacles: number;
  hasLock: boolean;
  isReleased: boolean;
  isScheduled: boolean;
  /** What the backend calls when it has its lock. */
  start(): void;
}

/** The upgrade that has yet to fire its last event. */
export const upgrades = new WeakMap<Connection, Transaction>();

/** The writers that have been told to commit, and have yet to. */
const toldToCommit = new Set<Transaction>();

/** Those that have committed here, and have yet to fire `complete`. */
const unannounced = new Set<Transaction>();

export const storesOf = (it: Transaction) => (it.upgrade ? it.connection.schema.stores : it.stores);
const scopeOf = ({ stores }: Transaction) => stores.map(store => store.id);
const writes = ({ mode }: Transaction) => mode !== 'readonly';

function describe(transaction: Transaction) {
  if (transaction.upgrade) return `the upgrade of "${transaction.connection.link.name}"`;
  const names = transaction.stores.map(store => `"${store.name}"`).join(', ');
  return `a ${transaction.mode} transaction on ${names}`;
}

function create(
  connection: Connection,
  given: Pick<Transaction, 'place' | 'mode' | 'durability' | 'stores' | 'upgrade'>,
) {
  const state: Omit<Transaction, 'object'> = {
    kind: 'transaction',
    connection,
    ...given,
    state: 'active',
    error: null,
    doom: undefined,
    operations: [],
    mayOvertake: false,
    contents: new Map(),
    handles: new Map(),
    epoch: {},
    reader: undefined,
    obstacles: 1,
    hasLock: false,
    isReleased: false,
    isScheduled: false,
    start() {
      transaction.hasLock = true;
      passObstacle(transaction);
    },
  };
  const transaction = exposed<Transaction>('IDBTransaction', state, connection.object);
  connection.live++;
  return transaction;
}

function passObstacle(transaction: Transaction) {
  if (--transaction.obstacles > 0 || transaction.state === 'finished') return;
  schedule(transaction, 'idb-order', `the first answer of ${describe(transaction)}`, transaction.place);
}

export function begin(connection: Connection, stores: StoreSchema[], mode: Transaction['mode'], durability: string) {
  const transaction = create(connection, { place: here(), mode, durability, stores, upgrade: undefined });
  const { link } = connection;
  const deed = writes(transaction) ? 'starts a transaction to change it' : 'starts a transaction to read it';
  for (const { name } of stores)
    noteUse(undefined, 'the object store', name, writes(transaction), deed, transaction.place);
  const follow = (followers: (() => void)[]) => {
    transaction.obstacles++;
    followers.push(() => passObstacle(transaction));
  };
  overdue(link.readers).forEach(reader => follow(reader.followers));
  if (connection.early) follow(connection.early);
  if (!writes(transaction)) transaction.reader = addReader(link.readers);
  afterCheckpoint(() => deactivate(transaction));
  affect(() => {
    if (backend.lock(link.name, scopeOf(transaction), writes(transaction))) transaction.start();
    else link.waiting.push(transaction);
  });
  return transaction;
}

/** It needs no lock, since it has the only connection. The caller fires `upgradeneeded`, and then calls `afterEvent`. */
export function beginUpgrade(connection: Connection, upgrade: Upgrade) {
  const { place } = connection;
  const transaction = create(connection, { place, mode: 'versionchange', durability: 'default', stores: [], upgrade });
  transaction.hasLock = true;
  upgrades.set(connection, transaction);
  return transaction;
}

export function requireActive({ state }: Transaction) {
  if (state === 'active') return;
  fail(
    'TransactionInactiveError',
    state === 'inactive' ? 'The transaction is not active.' : 'The transaction has finished.',
  );
}

export function requireWritable(transaction: Transaction) {
  requireActive(transaction);
  if (!writes(transaction)) fail('ReadOnlyError', 'The transaction is read-only.');
}

export function requireUnfinished({ state }: Transaction) {
  const isOver = state === 'finished' || (state === 'committing' && hasQuirk('StoreOfCommitting'));
  if (isOver) fail('InvalidStateError', 'The transaction has finished.');
}

/** For an operation that is running. */
export function contentsOf(transaction: Transaction, { id }: StoreSchema): Contents {
  let contents = transaction.contents.get(id);
  if (contents) return contents;
  const { link } = transaction.connection;
  const kept = link.contents.get(id) as Contents | undefined;
  if (kept) contents = writes(transaction) ? copyOfContents(kept) : kept;
  else contents = (backend.load(link.name, id) as Contents | undefined) ?? newContents();
  transaction.contents.set(id, contents);
  return contents;
}

/** `idb-request`. Gives the request's object. */
export function submit(transaction: Transaction, source: object, what: string, run: () => unknown) {
  const request = newRequest(source, transaction.object);
  transaction.epoch = {};
  transaction.operations.push({ request, what, place: here(), move: undefined, run });
  return request.object;
}

/** A cursor has one request for all its moves. */
export function submitMove(
  transaction: Transaction,
  request: Request,
  what: string,
  isPreloaded: boolean,
  run: () => unknown,
) {
  request.isDone = false;
  transaction.mayOvertake ||= isPreloaded;
  transaction.operations.push({ request, what, place: here(), move: { isPreloaded }, run });
}

/** If it fails, so does the transaction. */
export function submitUnheard(transaction: Transaction, what: string, run: () => void) {
  transaction.operations.push({ request: undefined, what, place: here(), move: undefined, run });
}

function schedule(transaction: Transaction, rule: Parameters<typeof later>[0], what: string, place: Place) {
  if (transaction.isScheduled) return;
  transaction.isScheduled = true;
  later(rule, what, place, () => {
    transaction.isScheduled = false;
    if (transaction.mayOvertake) letOvertake(transaction);
    if (transaction.state === 'finished') unwind(transaction);
    else advance(transaction);
  });
}

function letOvertake({ operations }: Transaction) {
  const place = operations.findIndex(operation => operation.move?.isPreloaded);
  const words = (pick: number) =>
    `${operations[place].what} ${pick === 0 ? 'waits for' : 'overtakes'} ${operations[0].what}`;
  if (place > 0 && chooseTold(2, words) === 1) operations.unshift(...operations.splice(place, 1));
}

function scheduleNext(transaction: Transaction) {
  const next = transaction.operations.find(operation => operation.request);
  if (transaction.state === 'finished') {
    const what = next ? `the failure of ${next.what}` : `the abort of ${describe(transaction)}`;
    schedule(transaction, 'idb-abort', what, next?.place ?? transaction.place);
  } else if (next) schedule(transaction, 'idb-request', `the result of ${next.what}`, next.place);
  else schedule(transaction, 'idb-lifetime', `the end of ${describe(transaction)}`, transaction.place);
}

/** `idb-lifetime`. */
function deactivate(transaction: Transaction) {
  if (transaction.state !== 'active') return;
  transaction.state = transaction.operations.some(operation => operation.request) ? 'inactive' : 'committing';
}

/** An active transaction has a task under way, or gets one when its event is over. */
export function commit(transaction: Transaction) {
  transaction.state = 'committing';
  if (writes(transaction) && transaction.operations.length > 0) toldToCommit.add(transaction);
}

/**
 * Whether changes might or might not be committed if this agent ended now. A worker's last task has runs on both sides of its
 * end, but a frame may be removed on the word of that very task.
 */
export const mayCommitAlone = (isFrame: boolean) => toldToCommit.size > 0 || (isFrame && unannounced.size > 0);

/** `unhandled` is the error of an event that nobody has cancelled. */
export function afterEvent(transaction: Transaction, hasThrown: boolean, unhandled?: DOMException) {
  if (transaction.state === 'active') {
    const thrown =
      hasThrown && at(transaction.place, () => exception('AbortError', 'Uncaught exception in event handler.'));
    if (thrown || unhandled) abort(transaction, thrown || unhandled!);
    else deactivate(transaction);
  } else if (unhandled && transaction.doom?.name === 'UnknownError') transaction.doom = unhandled;
  // Other agents need not wait for `complete`. An upgrade is seen later, since `databases()` can tell when.
  const isDone = transaction.state === 'committing' && transaction.operations.length === 0 && !transaction.doom;
  if (isDone && !transaction.upgrade) release(transaction, true);
  scheduleNext(transaction);
}

function attempt({ place, run }: Operation): { result?: unknown; error?: DOMException } {
  try {
    return { result: at(place, run), error: undefined };
  } catch (error) {
    if (error instanceof DOMException) return { result: undefined, error };
    throw error;
  }
}

/** Whether a request that fails after `commit()` aborts the transaction there and then, as in the text. */
function abortsAtOnce(transaction: Transaction) {
  if (!hasQuirk('CommitFailsLate')) return !hasQuirk('CommitIgnoresFailure');
  transaction.doom ??= exception('UnknownError', 'Internal error committing transaction.');
  return false;
}

/** https://w3c.github.io/IndexedDB/#async-execute-request */
function advance(transaction: Transaction) {
  const { operations } = transaction;
  while (operations.length > 0) {
    const { request } = operations[0];
    const { result, error } = attempt(operations[0]);
    if (error && (!request || (transaction.state === 'committing' && abortsAtOnce(transaction)))) {
      return abort(transaction, error);
    }
    operations.shift();
    if (!request) continue;
    if (transaction.state === 'inactive') transaction.state = 'active';
    if (!error) return fireSuccess(request, result, hasThrown => afterEvent(transaction, hasThrown));
    return fireError(request, error, (hasThrown, proceeds) =>
      afterEvent(transaction, hasThrown, proceeds ? error : undefined),
    );
  }
  if (transaction.doom) abort(transaction, transaction.doom);
  else end(transaction, true);
}

/** https://w3c.github.io/IndexedDB/#abort-transaction */
export function abort(transaction: Transaction, error: DOMException | null) {
  transaction.state = 'finished';
  transaction.error = error;
  transaction.upgrade?.undo.toReversed().forEach(undo => undo());
  if (!transaction.upgrade) release(transaction, false);
  scheduleNext(transaction);
}

function unwind(transaction: Transaction) {
  transaction.operations = transaction.operations.filter(operation => operation.request);
  const next = transaction.operations.shift();
  if (!next) return end(transaction, false);
  const message = 'The transaction was aborted, so the request cannot be fulfilled.';
  const { error: cause } = transaction;
  const words = (pick: number) => `the cursor fails with ${pick === 0 ? 'AbortError' : cause!.name}`;
  const mayDiffer = next.move && cause && cause.name !== 'AbortError' && hasQuirk('CursorAbortError');
  const error =
    mayDiffer && chooseTold(2, words) === 1 ? cause : at(next.place, () => exception('AbortError', message));
  fireError(next.request!, error, () => scheduleNext(transaction));
}

function keep(link: Link, id: number, contents: Contents | undefined) {
  if (backend.isShared(link.name)) backend.save(link.name, id, contents);
  else if (contents) link.contents.set(id, contents);
  else link.contents.delete(id);
}

/** Lets the backend have the changes, if it `commits`, and the lock. */
function release(transaction: Transaction, commits: boolean) {
  const { connection, contents, upgrade } = transaction;
  const { link, schema } = connection;
  transaction.isReleased = true;
  toldToCommit.delete(transaction);
  if (commits && writes(transaction) && !upgrade) unannounced.add(transaction);
  if (transaction.reader && commits) transaction.reader.isDone = true;
  transaction.contents = new Map();
  if (upgrade && !commits) markClosed(connection);
  affect(() => {
    if (commits && writes(transaction)) contents.forEach((changed, id) => keep(link, id, changed));
    if (upgrade && commits) {
      for (let id = 0; id < schema.nextId; id++) if (!schema.stores.some(it => it.id === id)) keep(link, id, undefined);
      backend.endUpgrade(link.name, connection.version, schema);
    } else if (upgrade) backend.endUpgrade(link.name);
    else if (transaction.hasLock) backend.release(link.name, scopeOf(transaction), writes(transaction));
    else {
      const place = link.waiting.indexOf(transaction);
      link.waiting.splice(place, 1);
      backend.withdraw(link.name, place);
    }
  });
}

/** Its last task. https://w3c.github.io/IndexedDB/#commit-transaction */
function end(transaction: Transaction, commits: boolean) {
  const { connection, upgrade } = transaction;
  const { name } = connection.link;
  if (!transaction.isReleased) {
    release(transaction, commits);
    if (backend.isShared(name)) return scheduleNext(transaction);
  }
  if (upgrade) upgrades.delete(connection);
  else backend.forget(name, scopeOf(transaction), writes(transaction), transaction.hasLock);
  if (transaction.reader) removeReader(connection.link.readers, transaction.reader);
  unannounced.delete(transaction);
  transaction.state = 'finished';
  connection.live--;
  closeIfDone(connection);
  fireEnd(transaction.object, commits ? 'complete' : 'abort', upgrade && (() => upgrade.afterwards(commits)));
}
