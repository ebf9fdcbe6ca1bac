// The objects that a program sees of streams, and the checks on its arguments.
// https://webidl.spec.whatwg.org/#javascript-binding

import { ONE, RangeError, type Settled, type Step, type Strategy, TypeError, apply } from './streams-basics.ts';
import { innerOf, isNode, isObject, newFace, promised } from './streams-basics.ts';

const { defineProperty, getOwnPropertyNames } = Object;
const prototypes: Record<string, object> = {};

/** Gives a class the attributes of an interface. */
export function defineInterface(Class: { name: string; prototype: object }, shown = ''): void {
  const { name, prototype } = Class;
  prototypes[name] = prototype;
  for (const key of getOwnPropertyNames(prototype))
    if (key !== 'constructor') defineProperty(prototype, key, { enumerable: true });
  defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  if (!shown) return;
  function inspect(this: Record<string, unknown>, _: number, __: object, show: (value: unknown) => string) {
    const inner = innerOf<Record<string, unknown>>(this, name);
    const entries = inner && shown.split(' ').map(key => [key, key in this ? this[key] : inner[key]]);
    return entries ? `${name} ${show(Object.fromEntries(entries))}` : this;
  }
  const key = isNode ? Symbol.for('nodejs.util.inspect.custom') : Symbol('nodejs.util.inspect.custom');
  defineProperty(prototype, key, { value: inspect, configurable: true, writable: true });
}

/** What a constructor returns in place of its own `this`. */
export const construct = <T extends object>(made: T, name: string, inner: object) =>
  newFace(Object.getPrototypeOf(made), name, inner) as T;

export const faceOf = (inner: { face?: object }, name: string): any =>
  (inner.face ??= newFace(prototypes[name], name, inner));
export const newFaceOf = (inner: object, name: string): any => newFace(prototypes[name], name, inner);

/** Gives what a face holds, and throws for anything else. */
export const unwrapper =
  <T>(name: string) =>
  (face: unknown): T => {
    const inner = innerOf<T>(face, name);
    if (inner === undefined) throw new TypeError(`Illegal invocation: a ${name} is needed`);
    return inner;
  };

/** For an operation that returns a promise. */
export const within = <T>(unwrap: (face: unknown) => T, face: unknown, steps: (inner: T) => Settled) =>
  promised(() => steps(unwrap(face)));

export function illegalConstructor(): never {
  throw new TypeError('Illegal constructor');
}

const EMPTY = Object.create(null);

export function dictionary(value: unknown): Record<string, any> {
  if (value != null && !isObject(value)) throw new TypeError('The argument is not an object');
  return value ?? EMPTY;
}

export function callback(holder: Record<string, any>, name: string): Step | undefined {
  const member = holder[name];
  if (member !== undefined && typeof member !== 'function') throw new TypeError(`\`${name}\` is not a function`);
  return member;
}

/** An `[EnforceRange] unsigned long long`. */
export function count(value: any): number {
  const number = Math.trunc(+value);
  if (!(number >= 0 && number <= Number.MAX_SAFE_INTEGER)) throw new TypeError(`${number} is not a count`);
  return number;
}

export interface GivenStrategy {
  mark?: number;
  size?: Step;
}

export function givenStrategy(value: unknown): GivenStrategy {
  const given = dictionary(value);
  const mark = given.highWaterMark;
  return { mark: mark === undefined ? mark : +mark, size: callback(given, 'size') };
}

export function strategyOf({ mark, size }: GivenStrategy, usualMark: number): Strategy {
  if (mark !== undefined && !(mark >= 0))
    throw new RangeError('The `highWaterMark` must be a number, and not negative');
  return { mark: mark ?? usualMark, size: size ? chunk => +apply(size, undefined, [chunk])! : ONE };
}
