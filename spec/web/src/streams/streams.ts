// The globals of streams, with the two queuing strategies. https://streams.spec.whatwg.org/#qs

import { brand, provide } from '../scripted/primitives.ts';
import { Deferred, type Settled, TypeError, innerOf, isNode } from './streams-basics.ts';
import { construct, defineInterface, dictionary, unwrapper } from './streams-faces.ts';
import * as readable from './streams-readable-faces.ts';
import type { Readable } from './streams-readable.ts';
import * as transform from './streams-transform-faces.ts';
import * as writable from './streams-writable-faces.ts';
import type { Writable } from './streams-writable.ts';

const [BY_BYTES, BY_COUNT] = ['ByteLengthQueuingStrategy', 'CountQueuingStrategy'];
const [byBytesOf, byCountOf] = [BY_BYTES, BY_COUNT].map(name => unwrapper<{ mark: number }>(name));
/** Both functions are called `size`. */
const sizes = [{ size: (chunk: ArrayBufferView) => chunk.byteLength }, { size: () => 1 }];

function markOf(init: unknown): { mark: number } {
  const { highWaterMark } = dictionary(init);
  if (highWaterMark === undefined) throw new TypeError('A queuing strategy needs a `highWaterMark`');
  return { mark: +highWaterMark };
}

class ByteLengthQueuingStrategy {
  constructor(init: unknown) {
    return construct(this, BY_BYTES, markOf(init));
  }

  get highWaterMark() {
    return byBytesOf(this).mark;
  }

  get size() {
    return byBytesOf(this) && sizes[0].size;
  }
}

class CountQueuingStrategy {
  constructor(init: unknown) {
    return construct(this, BY_COUNT, markOf(init));
  }

  get highWaterMark() {
    return byCountOf(this).mark;
  }

  get size() {
    return byCountOf(this) && sizes[1].size;
  }
}

for (const Class of [ByteLengthQueuingStrategy, CountQueuingStrategy]) defineInterface(Class, 'highWaterMark');

/** The parts export helpers too, whose names are in lower case. */
const members = Object.entries({
  ...readable,
  ...writable,
  ...transform,
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
});
export const classes = Object.fromEntries(members.filter(([name]) => name < 'a'));

// The rest is for Node's own streams.

const inner = (face: unknown) => innerOf<any>(face, brand(face)!);

function whenEnded(face: object): Settled {
  const stream: Readable | Writable = inner(face);
  const ended = (stream.ended ??= new Deferred());
  if (stream.state === 'closed') ended.resolve();
  else if (stream.state === 'errored') ended.reject(stream.storedError);
  return ended.promise;
}

/** What `stream.isErrored` and the like ask. */
function answer(Class: { prototype: object }, question: string, test: (stream: Readable | Writable) => boolean): void {
  function get(this: object) {
    return test(inner(this));
  }
  Object.defineProperty(Class.prototype, Symbol.for(`nodejs.stream.${question}`), { get, configurable: true });
}

if (isNode) {
  answer(readable.ReadableStream, 'disturbed', stream => (stream as Readable).isDisturbed);
  for (const [Class, open] of [
    [readable.ReadableStream, 'readable'],
    [writable.WritableStream, 'writable'],
  ] as const) {
    answer(Class, 'errored', ({ state }) => state === 'errored');
    answer(Class, open, ({ state }) => state === open);
  }
}

provide('streams', classes, { ...classes, inner, whenEnded });
