// `IDBKeyRange`: https://w3c.github.io/IndexedDB/#keyrange

import { defineInterface, exposed, fail } from './idb-binding.ts';
import { compare, copyOf, equals, mayBeKey, toKey, type Key } from './idb-keys.ts';
import { unwrap } from './idb-natives.ts';

export interface Range {
  lower?: Key;
  upper?: Key;
  lowerOpen: boolean;
  upperOpen: boolean;
  /** It was made of one key. */
  isPoint: boolean;
}

interface RangeState {
  kind: 'range';
  object: object;
  range: Range;
}

const between = (lower: Key | undefined, upper: Key | undefined, lowerOpen: unknown, upperOpen: unknown): Range => ({
  lower,
  upper,
  lowerOpen: !!lowerOpen,
  upperOpen: !!upperOpen,
  isPoint: false,
});

export const EVERYTHING = between(undefined, undefined, true, true);
export const only = (key: Key): Range => ({
  lower: key,
  upper: key,
  lowerOpen: false,
  upperOpen: false,
  isPoint: true,
});

export const isBelow = ({ lower, lowerOpen }: Range, key: Key) =>
  lower !== undefined && compare(key, lower) < (lowerOpen ? 1 : 0);
export const isAbove = ({ upper, upperOpen }: Range, key: Key) =>
  upper !== undefined && compare(key, upper) > (upperOpen ? -1 : 0);
export const includes = (range: Range, key: Key) =>
  range.isPoint ? equals(key, range.lower!) : !isBelow(range, key) && !isAbove(range, key);

const isRange = (value: unknown) => unwrap(value)?.kind === 'range';
export const mayBeRange = (value: unknown) => isRange(value) || mayBeKey(value);

export function toRange(value: unknown): Range {
  if (value == null) return EVERYTHING;
  return isRange(value) ? (unwrap(value) as RangeState).range : only(toKey(value));
}

export const toRequiredRange = (value: unknown) =>
  value == null ? fail('DataError', 'No key or key range specified.') : toRange(value);

const objectOf = (range: Range) => exposed<RangeState>('IDBKeyRange', { kind: 'range', range }).object;

function bound(_: undefined, lower: unknown, upper: unknown, lowerOpen: unknown, upperOpen: unknown) {
  const range = between(toKey(lower), toKey(upper), lowerOpen, upperOpen);
  const order = compare(range.lower!, range.upper!);
  if (order > 0) fail('DataError', 'The lower key is greater than the upper key.');
  if (order === 0 && (lowerOpen || upperOpen)) {
    fail('DataError', 'The lower key and upper key are equal and one of the bounds is open.');
  }
  return objectOf(range);
}

defineInterface<RangeState>('IDBKeyRange', 'range', undefined, {
  getters: {
    lower: ({ range }) => copyOf(range.lower),
    upper: ({ range }) => copyOf(range.upper),
    lowerOpen: ({ range }) => range.lowerOpen,
    upperOpen: ({ range }) => range.upperOpen,
  },
  operations: { includes: [1, ({ range }, key) => includes(range, toKey(key))] },
  statics: {
    only: [1, (_, key) => objectOf(only(toKey(key)))],
    lowerBound: [1, (_, key, isOpen) => objectOf(between(toKey(key), undefined, isOpen, true))],
    upperBound: [1, (_, key, isOpen) => objectOf(between(undefined, toKey(key), true, isOpen))],
    bound: [2, bound],
  },
});
