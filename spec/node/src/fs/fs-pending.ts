// The file operations that have system calls left to make, and which of them conflict.
//
// All are in one set, so the search is told which of them a turn has asked about. Then turns on separate files commute.

import { overlap } from '../buffer/buffer-memory.ts';
import { isVersion2, useParts } from '../internal/natives.ts';

/** What an operation has to do with. */
export interface Reach {
  /** The files that it may look at or change, with all that is below them. */
  paths: string[];
  writes: boolean;
  /** The data that it writes. */
  loans?: { original?: Uint8Array }[];
  /** The program's memory that it reads into. */
  room?: Uint8Array;
}

export const isWithin = (inner: string, outer: string) => `${inner}/`.startsWith(outer === '/' ? outer : `${outer}/`);
export const borrows = (operation: Reach) => operation.loans?.some(loan => loan.original);
const usesMemory = (operation: Reach) => operation.room || borrows(operation);

/** Whether one reads into memory that the other uses. */
export function fills({ room }: Reach, other: Reach): boolean {
  if (!room) return false;
  const used = [other.room, ...(other.loans ?? []).map(loan => loan.original)];
  return used.some(bytes => bytes && bytes !== room && overlap(room, bytes)) && isVersion2();
}

export function conflict(one: Reach, other: Reach): boolean {
  const isShared = (path: string) => other.paths.some(theirs => isWithin(path, theirs) || isWithin(theirs, path));
  return ((one.writes || other.writes) && one.paths.some(isShared)) || fills(one, other) || fills(other, one);
}

const MEMORY = 'memory';

const foldersAbove = (path: string) => [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index) || '/');

/** The headings under which it can be found. */
function filedUnder(operation: Reach): string {
  const places = operation.paths.flatMap(path => [`at ${path}`, ...foldersAbove(path).map(it => `below ${it}`)]);
  return [...places.map(it => `${operation.writes} ${it}`), ...(usesMemory(operation) ? [MEMORY] : [])].join('\0');
}

/** Whatever conflicts with it is filed under one of these. */
function soughtUnder(operation: Reach): string {
  const places = operation.paths.flatMap(path => [
    `below ${path}`,
    ...[path, ...foldersAbove(path)].map(it => `at ${it}`),
  ]);
  const headings = places.flatMap(it => (operation.writes ? [`true ${it}`, `false ${it}`] : `true ${it}`));
  return [...headings, ...(usesMemory(operation) ? [MEMORY] : [])].join('\0');
}

export class Pending<T extends Reach> {
  #all = new Set<T>();

  #file(operation: T, work: () => unknown): void {
    useParts(this.#all, 'add', () => filedUnder(operation), work);
  }

  #seek(headings: () => string, isWanted: (operation: T) => unknown): T[] {
    return useParts(this.#all, 'read', headings, () => [...this.#all].filter(isWanted));
  }

  add(operation: T): void {
    this.#file(operation, () => this.#all.add(operation));
  }

  delete(operation: T): void {
    this.#file(operation, () => this.#all.delete(operation));
  }

  /** It now has to do with that path too. */
  extend(operation: T, path: string): void {
    operation.paths.push(path);
    this.#file(operation, () => {});
  }

  inConflictWith(operation: Reach): T[] {
    return this.#seek(
      () => soughtUnder(operation),
      other => conflict(operation, other),
    );
  }

  /** Those that read into the program's memory, or write from it. */
  usingMemory(): T[] {
    return this.#seek(() => MEMORY, usesMemory);
  }
}
