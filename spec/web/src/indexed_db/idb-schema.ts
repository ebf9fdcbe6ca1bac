// What an agent knows of a database, and of each of its connections to that.

import type { Place } from '../scripted/primitives.ts';
import type { KeyPath } from './idb-keys.ts';
import type { Reader } from './idb-lateness.ts';
import { affect, backend } from './idb-natives.ts';

export interface IndexSchema {
  id: number;
  name: string;
  keyPath: KeyPath;
  isUnique: boolean;
  isMultiEntry: boolean;
  isDeleted: boolean;
}

export interface StoreSchema {
  id: number;
  name: string;
  keyPath: KeyPath | null;
  autoIncrement: boolean;
  indexes: IndexSchema[];
  isDeleted: boolean;
}

/** Each connection has a copy of its own. */
export interface Schema {
  stores: StoreSchema[];
  /** Stores and indexes are numbered together. */
  nextId: number;
}

/** The agent's end of its dealings with the backend over one name. */
export interface Link {
  name: string;
  /** Those that are not closed, the oldest first. */
  connections: Connection[];
  /** The committed contents of the stores, by id, until the database is shared. */
  contents: Map<number, object>;
  /** The transactions that wait for their locks, the oldest first. */
  waiting: { start(): void }[];
  readers: Reader[];
}

export interface Connection {
  kind: 'connection';
  object: object;
  link: Link;
  /** Where it was asked for. */
  place: Place;
  version: number;
  schema: Schema;
  isClosing: boolean;
  isClosed: boolean;
  /** How many of its transactions have yet to fire their last event. */
  live: number;
  /** Until the request that has upgraded it is answered: what starts the transactions that were made so early. */
  early: (() => void)[] | undefined;
}

/** For a connection that the backend has closed, or is about to. */
export function markClosed(connection: Connection) {
  const { link } = connection;
  connection.isClosing = connection.isClosed = true;
  link.connections = link.connections.filter(other => other !== connection);
}

/** https://w3c.github.io/IndexedDB/#closing-connection, step 3. */
export function closeIfDone(connection: Connection) {
  if (!connection.isClosing || connection.isClosed || connection.live > 0) return;
  markClosed(connection);
  affect(() => backend.close(connection.link.name));
}
