// Keys and key paths: https://w3c.github.io/IndexedDB/#binding

import { brand } from '../scripted/primitives.ts';
import { fail, isObject, put } from './idb-binding.ts';
import { isExact } from './idb-natives.ts';

const { ArrayBuffer, Date, File, Uint8Array, structuredClone } = globalThis;
const { hasOwn } = Object;
const { getTime } = Date.prototype;

/** No object of one is ever the program's. */
export type Key = number | Date | string | ArrayBuffer | Key[];
export type KeyPath = string | string[];

/** A copy that shares nothing with the original. */
export const copyOf = <T>(value: T): T => (typeof value === 'object' ? structuredClone(value) : value);

/** To test a reading for this would make it steer, and it never is. */
const isNotANumber = (number: number) => isExact(number) && number !== number;

/** Whether it has a type that keys have. */
export function mayBeKey(value: unknown) {
  if (typeof value !== 'object') return typeof value === 'number' || typeof value === 'string';
  const kind = brand(value);
  return kind === 'Date' || kind === 'Array' || kind === 'ArrayBuffer' || ArrayBuffer.isView(value);
}

function bytesOf(source: ArrayBuffer | ArrayBufferView) {
  const isView = ArrayBuffer.isView(source);
  if (((isView ? source.buffer : source) as ArrayBuffer).detached) return undefined;
  const bytes = isView ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source);
  return new Uint8Array(bytes).buffer;
}

/** `outer` are the arrays that it is in. */
function keyOf(value: unknown, outer: unknown[] = []): Key | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return isNotANumber(value) ? undefined : value;
  if (!mayBeKey(value) || outer.includes(value)) return undefined;
  if (brand(value) === 'Date') return isNotANumber(getTime.call(value)) ? undefined : copyOf(value as Date);
  if (brand(value) !== 'Array') return bytesOf(value as ArrayBuffer);
  const [items, keys, within] = [value as unknown[], [] as Key[], [...outer, value]];
  for (let index = 0, { length } = items; index < length; index++) {
    const key = hasOwn(items, index) ? keyOf(items[index], within) : undefined;
    if (key === undefined) return undefined;
    put(keys, index, key);
  }
  return keys;
}

export const toKey = (value: unknown) => keyOf(value) ?? fail('DataError', 'The parameter is not a valid key.');

/** Keys of different types are ordered by this. */
function rank(key: Key) {
  if (typeof key !== 'object') return typeof key === 'number' ? 0 : 2;
  const kind = brand(key);
  return kind === 'Date' ? 1 : kind === 'Array' ? 4 : 3;
}

const order = <T>(one: T, other: T) => (one < other ? -1 : one > other ? 1 : 0);
const partsOf = (key: Key): ArrayLike<Key> => (rank(key) === 3 ? new Uint8Array(key as ArrayBuffer) : (key as Key[]));

export function compare(one: Key, other: Key): number {
  const type = rank(one);
  if (type !== rank(other)) return order(type, rank(other));
  if (type < 3) return type === 1 ? order(getTime.call(one), getTime.call(other)) : order(one, other);
  const [left, right] = [partsOf(one), partsOf(other)];
  for (let index = 0; index < left.length && index < right.length; index++) {
    const result = compare(left[index], right[index]);
    if (result !== 0) return result;
  }
  return order(left.length, right.length);
}

/** Unlike `compare`, it does not decide the order of two random ids. */
export function equals(one: Key, other: Key): boolean {
  if (typeof one !== 'object' || typeof other !== 'object') return one === other;
  if (rank(one) !== 4 || rank(other) !== 4) return compare(one, other) === 0;
  const [left, right] = [one as Key[], other as Key[]];
  return left.length === right.length && left.every((part, index) => equals(part, right[index]));
}

/** Whether it can be compared without a question about the clock or about chance. */
export function isExactKey(key: Key): boolean {
  if (typeof key !== 'object') return isExact(key);
  const type = rank(key);
  return type === 1 ? isExact(getTime.call(key)) : type === 3 || (key as Key[]).every(isExactKey);
}

const IDENTIFIER = /^[$_\p{ID_Start}][$\u200c\u200d\p{ID_Continue}]*$/u;

export function isKeyPath(path: KeyPath): boolean {
  if (typeof path !== 'string') return path.length > 0 && path.every(isKeyPath);
  return path === '' || path.split('.').every(name => IDENTIFIER.test(name));
}

/** Stands for what a key path does not find. */
export const ABSENT = Symbol('absent');

function member(value: unknown, name: string): unknown {
  if (typeof value === 'string') return name === 'length' ? value.length : ABSENT;
  if (!isObject(value)) return ABSENT;
  const isOfFile = value instanceof File && (name === 'name' || name === 'lastModified');
  if (isOfFile || (brand(value) === 'Blob' && (name === 'size' || name === 'type'))) return value[name];
  return hasOwn(value, name) && value[name] !== undefined ? value[name] : ABSENT;
}

function valueAt(clone: unknown, path: KeyPath): unknown {
  if (typeof path === 'string') return path === '' ? clone : path.split('.').reduce(member, clone);
  const parts = path.map(part => valueAt(clone, part));
  return parts.some(part => part === ABSENT) ? ABSENT : parts;
}

/** It is undefined if what the path finds is no key. */
export function keyAt(clone: unknown, path: KeyPath): Key | undefined | typeof ABSENT {
  const value = valueAt(clone, path);
  return value === ABSENT ? value : keyOf(value);
}

/** The keys under which an index lists a value. */
export function indexKeys(clone: unknown, path: KeyPath, isMultiEntry: boolean): Key[] {
  const [value, keys] = [valueAt(clone, path), [] as Key[]];
  const isList = isMultiEntry && brand(value) === 'Array';
  (isList ? (value as unknown[]) : [value]).forEach(item => {
    const key = keyOf(item, isList ? [value] : []);
    if (key !== undefined && !keys.some(known => equals(known, key))) put(keys, keys.length, key);
  });
  return keys;
}

export function canInject(clone: unknown, path: string) {
  for (const name of path.split('.').slice(0, -1)) {
    if (!isObject(clone)) return false;
    if (!hasOwn(clone, name)) return true;
    clone = clone[name];
  }
  return isObject(clone);
}

export function inject(clone: unknown, path: string, key: number) {
  const names = path.split('.');
  let holder = clone as Record<string, unknown>;
  for (const name of names.slice(0, -1)) {
    if (!hasOwn(holder, name)) put(holder, name, {});
    holder = holder[name] as Record<string, unknown>;
  }
  put(holder, names.at(-1)!, key);
}
