// An agent's side of opening and deleting databases: https://w3c.github.io/IndexedDB/#opening
//
// The backend's answers about one name wait in an inbox, and become tasks one at a time.

import { at, chooseTold, here, type Place } from '../scripted/primitives.ts';
import { exception, exposed } from './idb-binding.ts';
import { fireError, fireSuccess, fireVersionChange, newRequest, settle } from './idb-events.ts';
import type { Change, Request } from './idb-events.ts';
import { affect, backend, hasQuirk, later, type Answer } from './idb-natives.ts';
import type { Connection, Link, Schema } from './idb-schema.ts';
import { afterEvent, beginUpgrade } from './idb-transactions.ts';

const { Map } = globalThis;

interface Notice {
  answer: Answer | 'aborted';
  change: Change;
  schema: Schema | undefined;
}

interface Asked {
  request: Request;
  place: Place;
  /** Once its upgrade has begun. */
  connection: Connection | undefined;
}

interface Line extends Link {
  /** The requests that have yet to end, the oldest first. */
  asked: Asked[];
  /** The first is being dealt with. */
  inbox: Notice[];
}

const lines = new Map<string, Line>();

/** With null for a version, it deletes the database. */
export function ask(name: string, version: number | undefined | null) {
  if (!lines.has(name))
    lines.set(name, { name, connections: [], contents: new Map(), waiting: [], readers: [], asked: [], inbox: [] });
  const request = newRequest(null, null);
  lines.get(name)!.asked.push({ request, place: here(), connection: undefined });
  affect(() => backend.ask(name, version));
  return request.object;
}

/** The backend calls this, perhaps between two turns. */
export function notify(
  name: string,
  answer: Answer | 'start' | 'share',
  first: number,
  second: number | null,
  schema?: Schema,
) {
  const line = lines.get(name)!;
  if (answer === 'start') return line.waiting.splice(first, 1)[0].start();
  if (answer === 'share') {
    line.contents.forEach((contents, id) => backend.save(name, id, contents));
    return line.contents.clear();
  }
  line.inbox.push({ answer, change: { oldVersion: first, newVersion: second }, schema });
  if (line.inbox.length === 1) scheduleFirst(line);
}

function next(line: Line) {
  line.inbox.shift();
  if (line.inbox.length > 0) scheduleFirst(line);
}

function scheduleFirst(line: Line) {
  const notice = line.inbox[0];
  if (notice.answer === 'version change') return tellConnections(line, notice.change, line.connections, false);
  const { rule, what, steps } = TASKS[notice.answer];
  const { place } = line.asked[0];
  later(rule, `${what} "${line.name}"`, place, () => at(place, () => steps(line, notice)));
}

/** `idb-upgrade`: a task for each of the connections that are `left`. It `isIgnored` if one has stayed open after its own. */
function tellConnections(line: Line, change: Change, [connection, ...left]: Connection[], isIgnored: boolean): void {
  const what = `the versionchange event of "${line.name}"`;
  function afterwards(): void {
    isIgnored ||= !!connection && !connection.isClosed;
    left = left.filter(other => !other.isClosed);
    if (left.length > 0) return tellConnections(line, change, left, isIgnored);
    affect(() => backend.hear(line.name, isIgnored));
    next(line);
  }
  // All may have closed while earlier answers were dealt with.
  if (!connection) return afterwards();
  later('idb-upgrade', what, connection.place, () => {
    if (connection.isClosing) afterwards();
    else fireVersionChange(connection.object, 'versionchange', change, afterwards);
  });
}

function connect(line: Line, version: number, schema: Schema = { stores: [], nextId: 0 }) {
  const { place } = line.asked[0];
  const state = { link: line, place, version, schema, isClosing: false, isClosed: false, live: 0, early: undefined };
  const connection = exposed<Connection>('IDBDatabase', { kind: 'connection', ...state }, null);
  line.connections = [...line.connections, connection];
  return connection;
}

function reject(line: Line, name: string, message: string) {
  fireError(line.asked.shift()!.request, exception(name, message), () => next(line));
}

function opened(line: Line, { change, schema }: Notice) {
  const connection = line.asked[0].connection ?? connect(line, change.oldVersion, schema);
  connection.early?.forEach(start => start());
  connection.early = undefined;
  if (connection.isClosing) return reject(line, 'AbortError', 'The connection was closed.');
  fireSuccess(line.asked.shift()!.request, connection.object, () => next(line));
}

function tooOld(line: Line, { change: { oldVersion, newVersion } }: Notice) {
  reject(
    line,
    'VersionError',
    `The requested version (${newVersion}) is less than the existing version (${oldVersion}).`,
  );
}

function blocked(line: Line, { change }: Notice) {
  const words = (pick: number) =>
    pick === 0
      ? '`blocked` fires though a connection has closed since'
      : 'no `blocked` fires, since a connection has closed';
  // Only the closing of all can have brought a later answer.
  const maySkip = line.inbox.length > 1 || (backend.hasAnyClosed(line.name) && hasQuirk('BlockedLost'));
  if (maySkip && chooseTold(2, words) === 1) return next(line);
  fireVersionChange(line.asked[0].request.object, 'blocked', change, () => next(line));
}

/** https://w3c.github.io/IndexedDB/#upgrade-transaction-steps */
function upgrade(line: Line, notice: Notice) {
  const [{ change }, [asked]] = [notice, line.asked];
  const { request } = asked;
  const connection = (asked.connection = connect(line, change.newVersion!, notice.schema));
  // Engines send `success` together with the upgrade's `complete`, so nothing that a listener of that asks can come first.
  connection.early = [];
  const transaction = beginUpgrade(connection, {
    undo: [() => (connection.version = change.oldVersion)],
    firstId: connection.schema.nextId,
    afterwards(hasCommitted) {
      request.transaction = null;
      request.isDone = hasCommitted;
      line.inbox[0] = { ...notice, answer: hasCommitted ? 'opened' : 'aborted' };
      scheduleFirst(line);
    },
  });
  request.transaction = transaction.object;
  settle(request, connection.object);
  fireVersionChange(request.object, 'upgradeneeded', change, hasThrown => afterEvent(transaction, hasThrown));
}

function aborted(line: Line) {
  reject(line, 'AbortError', 'Version change transaction was aborted in upgradeneeded event handler.');
}

/** It is a step of its own, since `databases()` can tell when. */
function erase(line: Line) {
  line.contents.clear();
  affect(() => backend.delete(line.name));
  next(line);
}

function deleted(line: Line, { change }: Notice) {
  const { request } = line.asked.shift()!;
  settle(request, undefined);
  fireVersionChange(request.object, 'success', change, () => next(line));
}

const TASKS = {
  opened: { rule: 'idb-open', what: 'the opening of', steps: opened },
  'too old': { rule: 'idb-open', what: 'the failure to open', steps: tooOld },
  aborted: { rule: 'idb-abort', what: 'the failure to open', steps: aborted },
  blocked: { rule: 'idb-upgrade', what: 'the blocked event of', steps: blocked },
  upgrade: { rule: 'idb-upgrade', what: 'the upgradeneeded event of', steps: upgrade },
  'may delete': { rule: 'idb-upgrade', what: "the backend's deletion of", steps: erase },
  deleted: { rule: 'idb-open', what: 'the deletion of', steps: deleted },
} as const;
