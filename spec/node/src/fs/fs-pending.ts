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

export const isWithin = (inner: string, outer: string) =>
  inner.startsWith(outer) && (inner.length === outer.length || inner[outer.length] === '/' || outer === '/');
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

/** A heading for each folder above the path. Each system call of a search asks for these, so no lists are made. */
function above(path: string, kind: string): string {
  let headings = path.length > 1 && path[0] === '/' ? `\0${kind} /` : '';
  for (let end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1))
    headings += `\0${kind} ${path.slice(0, end)}`;
  return headings;
}

/** The headings under which it can be found. */
function filedUnder(operation: Reach): string {
  const { paths, writes } = operation;
  let headings = usesMemory(operation) ? `\0${MEMORY}` : '';
  for (const path of paths) headings += `\0${writes} at ${path}${above(path, `${writes} below`)}`;
  return headings.slice(1);
}

/** Whatever conflicts with it is filed under one of these. */
function soughtUnder(operation: Reach): string {
  let headings = usesMemory(operation) ? `\0${MEMORY}` : '';
  for (const writes of operation.writes ? [true, false] : [true])
    for (const path of operation.paths)
      headings += `\0${writes} below ${path}\0${writes} at ${path}${above(path, `${writes} at`)}`;
  return headings.slice(1);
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
