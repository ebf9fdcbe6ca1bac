// A folder's entries, in a shape that depends only on their names. So the order of their making is no part of a state.
//
// It is a burst trie (Heinz, Zobel and Williams, 2002): a few names are a sorted map, and more are split by their next
// character.

import { useParts } from '../internal/natives.ts';

const FEW = 16;

/** Keeps the keys in order. */
function insertSorted<T>(map: Map<string, T>, key: string, value: T): T {
  const later = [...map].filter(([other]) => other > key);
  for (const [other] of later) map.delete(other);
  map.set(key, value);
  for (const [other, kept] of later) map.set(other, kept);
  return value;
}

class Trie<T> {
  size = 0;
  /** Its names agree in so many characters. */
  #depth: number;
  /** Only one of the two has anything. A name that ends at this depth is in the part for the empty string. */
  #few = new Map<string, T>();
  #parts?: Map<string, Trie<T>>;

  constructor(depth = 0) {
    this.#depth = depth;
  }

  get(name: string): T | undefined {
    return this.#parts ? this.#parts.get(name.charAt(this.#depth))?.get(name) : this.#few.get(name);
  }

  /** The name must be new. */
  add<Added extends T>(name: string, entry: Added): Added {
    if (++this.size <= FEW) return insertSorted(this.#few, name, entry) as Added;
    if (!this.#parts) {
      this.#parts = new Map();
      for (const [other, kept] of this.#few) this.#partFor(other).add(other, kept);
      this.#few.clear();
    }
    return this.#partFor(name).add(name, entry);
  }

  #partFor(name: string): Trie<T> {
    const next = name.charAt(this.#depth);
    return this.#parts!.get(next) ?? insertSorted(this.#parts!, next, new Trie<T>(this.#depth + 1));
  }

  /** The name must be there. */
  delete(name: string): void {
    this.size--;
    if (!this.#parts) return void this.#few.delete(name);
    const part = this.#partFor(name);
    part.delete(name);
    if (part.size === 0) this.#parts.delete(name.charAt(this.#depth));
    if (this.size > FEW) return;
    for (const [other, kept] of this.entries()) this.#few.set(other, kept);
    this.#parts = undefined;
  }

  /** Adds them to `list`, sorted by name. */
  entries(list: [string, T][] = []): [string, T][] {
    for (const entry of this.#few) list.push(entry);
    for (const part of this.#parts?.values() ?? []) part.entries(list);
    return list;
  }
}

/** Work on one name commutes with work on another. */
export class Names<T> {
  #trie = new Trie<T>();

  #use<Result>(mode: 'read' | 'write', name: string | undefined, work: (trie: Trie<T>) => Result): Result {
    return useParts(
      this.#trie,
      mode,
      () => name,
      () => work(this.#trie),
    );
  }

  get size(): number {
    return this.#use('read', undefined, trie => trie.size);
  }

  get(name: string): T | undefined {
    return this.#use('read', name, trie => trie.get(name));
  }

  /** The name must be new. */
  add<Added extends T>(name: string, entry: Added): Added {
    return this.#use('write', name, trie => trie.add(name, entry));
  }

  /** The name must be there. */
  delete(name: string): void {
    this.#use('write', name, trie => trie.delete(name));
  }

  /** Sorted by name. */
  entries(): [string, T][] {
    return this.#use('read', undefined, trie => trie.entries());
  }
}
