// Node's three deep comparisons. https://nodejs.org/api/assert.html#comparison-details

import { bytesIn } from '../buffer/buffer-memory.ts';
import { isObject } from '../internal/errors.ts';
import { brand } from '../internal/natives.ts';
import { types } from '../util/types.ts';

/** In a partial one, the right side need only be contained in the left. */
export type Mode = 'loose' | 'strict' | 'partial';

const isEnumerable = (object: object, key: PropertyKey) => Object.prototype.propertyIsEnumerable.call(object, key);
const tagOf = (object: object) => Object.prototype.toString.call(object);
const isIndex = (key: PropertyKey) => typeof key === 'string' && /^(0|[1-9]\d*)$/.test(key);

function bytesOf(value: ArrayBuffer | ArrayBufferView): number[] {
  return [...(ArrayBuffer.isView(value) ? bytesIn(value) : new Uint8Array(value))];
}

class Comparison {
  #mode: Mode;
  /** The pairs that are being compared. One that is met again closes a cycle on both sides. */
  #open: [object, object][] = [];

  constructor(mode: Mode) {
    this.#mode = mode;
  }

  equal(left: any, right: any): boolean {
    if (Object.is(left, right)) return true;
    if (!isObject(left) || !isObject(right))
      // eslint-disable-next-line eqeqeq -- that is what the loose mode tests
      return this.#mode === 'loose' && !isObject(left) && !isObject(right) && left == right;
    if (this.#mode === 'strict' && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false;
    if (tagOf(left) !== tagOf(right) || Array.isArray(left) !== Array.isArray(right)) return false;
    if (this.#open.some(pair => pair[0] === left && pair[1] === right)) return true;
    this.#open.push([left, right]);
    const isEqual = this.#slots(left, right) && this.#properties(left, right);
    this.#open.pop();
    return isEqual;
  }

  #fits(left: number, right: number): boolean {
    return this.#mode === 'partial' ? left >= right : left === right;
  }

  #slots(left: any, right: any): boolean {
    const kind = brand(left);
    if (Array.isArray(left))
      return this.#mode === 'partial' ? this.#sequence(left, right) : left.length === right.length;
    if (left instanceof Error || kind === 'Error') return this.#errors(left, right);
    if (kind !== brand(right) && kind !== 'Proxy' && brand(right) !== 'Proxy') return false;
    if (ArrayBuffer.isView(left) || kind === 'ArrayBuffer') return this.#sequence(bytesOf(left), bytesOf(right));
    if (types.isBoxedPrimitive(left) || kind === 'Date') return Object.is(left.valueOf(), right.valueOf());
    if (kind === 'RegExp') return `${left}` === `${right}` && left.lastIndex === right.lastIndex;
    if (kind === 'Set' || kind === 'Map') return this.#fits(left.size, right.size) && this.#members(left, right);
    // Node 26 cannot see into a `URLSearchParams`, and takes any two for equal.
    if (kind === 'URL') return `${left}` === `${right}`;
    return kind !== 'WeakMap' && kind !== 'WeakSet' && kind !== 'Promise';
  }

  #errors(left: any, right: any): boolean {
    const isWaived = (key: string) => this.#mode === 'partial' && (right[key] === undefined || right[key] === '');
    const agrees = (key: string) => isWaived(key) || isEnumerable(right, key) || this.equal(left[key], right[key]);
    const [hasCause, needsCause] = [left, right].map(error => Number(Object.hasOwn(error, 'cause')));
    return (
      right instanceof Error && ['message', 'name', 'cause', 'errors'].every(agrees) && this.#fits(hasCause, needsCause)
    );
  }

  /** Whether `right` is in `left`, in order. Holes do not count. */
  #sequence(left: unknown[], right: unknown[]): boolean {
    const [offered, wanted] = [left, right].map(list => list.filter(() => true));
    let next = 0;
    for (const item of offered) if (next < wanted.length && this.equal(item, wanted[next])) next++;
    return next === wanted.length && this.#fits(left.length, right.length);
  }

  /** Pairs each entry of `right` with one of `left`. A loose match is not transitive, so a pairing may be undone. */
  #members(left: Map<unknown, unknown> | Set<unknown>, right: Map<unknown, unknown> | Set<unknown>): boolean {
    const isSettled = ([key, value]: unknown[], other: any) =>
      !isObject(key) && other.has(key) && (brand(other) === 'Set' || Object.is(other.get(key), value));
    const offered = [...left.entries()].filter(entry => !isSettled(entry, right));
    const wanted = [...right.entries()].filter(entry => !isSettled(entry, left));
    const takers = new Map<unknown[], unknown[]>();
    const pair = (entry: unknown[], tried: Set<unknown[]>): boolean =>
      offered.some(offer => {
        if (tried.has(offer) || !this.equal(offer[0], entry[0])) return false;
        if (brand(left) === 'Map' && !this.equal(offer[1], entry[1])) return false;
        tried.add(offer);
        if (takers.has(offer) && !pair(takers.get(offer)!, tried)) return false;
        takers.set(offer, entry);
        return true;
      });
    return wanted.every(entry => pair(entry, new Set()));
  }

  #properties(left: any, right: any): boolean {
    const skipsIndices = ArrayBuffer.isView(left) || (this.#mode === 'partial' && Array.isArray(left));
    const [has, needs] = [left, right].map(object => {
      const symbols =
        this.#mode === 'loose' ? [] : Object.getOwnPropertySymbols(object).filter(key => isEnumerable(object, key));
      return [...Object.keys(object).filter(key => !skipsIndices || !isIndex(key)), ...symbols];
    });
    const isPresent = (key: PropertyKey) =>
      isEnumerable(left, key) || (this.#mode === 'partial' && left instanceof Error && key in left);
    return (
      this.#fits(has.length, needs.length) && needs.every(key => isPresent(key) && this.equal(left[key], right[key]))
    );
  }
}

export function isDeepEqual(left: unknown, right: unknown, mode: Mode): boolean {
  return new Comparison(mode).equal(left, right);
}
