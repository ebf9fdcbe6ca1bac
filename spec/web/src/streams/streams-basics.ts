// What all streams share: promises as Web IDL has them, whose count of microtasks a run follows, and queues.

import { brand, ownPrimitives } from '../scripted/primitives.ts';

export type Engine = 'chromium' | 'firefox' | 'node-20';

interface Primitives {
  streamsDialect(): 'browser' | 'node' | 'text';
  streamsFollow(engine: Engine): boolean;
  citeStreams(rule: 'stream-steps' | 'stream-pipe'): void;
  /** An object that has this class to the host, and that holds `inner` where no program can see it. */
  newFace(prototype: object, name: string, inner: object): object;
  innerOf<T>(face: unknown, name: string): T | undefined;
  /** Adds abort steps to a signal, which precede its listeners. Returns how to remove them. */
  onAbort(signal: AbortSignal, steps: (reason: unknown) => void): () => void;
  /** The reason in a list of one, if it has been aborted. */
  abortReason(signal: AbortSignal): [unknown] | undefined;
}

const own = ownPrimitives<Primitives>();
const { streamsFollow } = own;
export const { citeStreams, newFace, innerOf, onAbort, abortReason } = own;

const dialect = own.streamsDialect();
export const [isBrowser, isNode] = [dialect === 'browser', dialect === 'node'];
/** The search goes both ways, so ask only where the answer makes a difference. */
export const follows = (engine: Engine) => dialect !== 'text' && streamsFollow(engine);
export const isNode26 = () => isNode && !follows('node-20');

export const { Promise, TypeError, RangeError, Uint8Array, ArrayBuffer } = globalThis;
export const { apply } = Reflect;
const promiseThen = Promise.prototype.then;

export type Settled = Promise<unknown>;
export type Step = (value: any) => unknown;

export const nothing = () => {};
export const isObject = (value: unknown): value is Record<PropertyKey, any> => Object(value) === value;

export const then = (promise: Settled, fulfilled?: Step, rejected?: Step): Settled =>
  apply(promiseThen, promise, [fulfilled, rejected]);
/** A new promise, which takes two more microtasks to follow another. */
export const resolved = (value?: unknown): Settled => new Promise(resolve => resolve(value));
/** The promise itself, if it is one. */
export const adopted: (value: unknown) => Settled = Promise.resolve.bind(Promise);
export const rejected: (reason: unknown) => Promise<never> = Promise.reject.bind(Promise);
export const markHandled = (promise: Settled) => void then(promise, undefined, nothing);
export const soon = (steps: () => void) => void then(resolved(), steps);

/** One of the standard's reactions. Firefox's give a promise of their result, which takes two microtasks more to follow. */
export function react(promise: Settled, fulfilled: Step, failed?: Step): Settled {
  if (!follows('firefox')) return then(promise, fulfilled, failed);
  const wrapped = (steps: Step) => (value: unknown) => promised(() => resolved(steps(value)));
  return then(promise, wrapped(fulfilled), failed && wrapped(failed));
}

/** One that settles so many microtasks after `promise`. */
export const delayed = (promise: Settled, microtasks: number): Settled =>
  microtasks > 0 ? delayed(then(promise), microtasks - 1) : promise;

export class Deferred {
  promise: Settled;
  isPending = true;
  #settle!: Step[];

  constructor() {
    this.promise = new Promise((...settle) => (this.#settle = settle));
  }

  resolve(value?: unknown): this {
    return this.#end(0, value);
  }

  reject(reason: unknown): this {
    return this.#end(1, reason);
  }

  /** A rejection that nobody need look at. If this one has settled, it takes a new promise. */
  fail(reason: unknown): Deferred {
    const failing = this.isPending ? this : new Deferred();
    markHandled(failing.promise);
    return failing.reject(reason);
  }

  #end(way: number, value: unknown): this {
    if (!this.isPending) return this;
    const settle = this.#settle[way];
    this.isPending = false;
    this.#settle = [];
    settle(value);
    return this;
  }
}

/** An operation that returns a promise rejects it instead of throwing. */
export function promised(steps: () => Settled): Settled {
  try {
    return steps();
  } catch (error) {
    return rejected(error);
  }
}

/** A promise, or what calls back as the reactions to one would be. Node 26 so saves microtasks. */
export type Outcome = Settled | ((fulfilled: () => void, rejected: Step) => void);
export const upon = (outcome: Outcome, fulfilled: () => void, rejected: Step) =>
  void (typeof outcome === 'function' ? outcome(fulfilled, rejected) : then(outcome, fulfilled, rejected));

export type Algorithm = (...given: any[]) => Settled;
export const DONE: Algorithm = () => resolved();

/** What a stream waits for, when one of the program's methods has returned `result`. */
export function awaited(method: string, result: unknown): Settled {
  if (brand(result) !== 'Promise') return resolved(result);
  const isTakenAsItIs = isNode
    ? (method === 'pull' || method === 'write' || method === 'transform') && isNode26()
    : follows('chromium') || (method !== 'start' && follows('firefox'));
  return isTakenAsItIs ? adopted(result) : resolved(result);
}

/** A method of the program's source, sink or transformer. */
export const algorithm = (name: string, holder: unknown, method: Step | undefined, ...last: unknown[]): Algorithm =>
  method ? (...first) => promised(() => awaited(name, apply(method, holder, [...first, ...last]))) : DONE;

/** An operation that the state of a stream forbids, in Chromium's words or in Node's. */
export function invalidState(inBrowser: string, inNode = inBrowser): TypeError {
  if (!isNode) return new TypeError(inBrowser);
  return Object.assign(new TypeError(`Invalid state: ${inNode}`), { code: 'ERR_INVALID_STATE' });
}

export const failedTo = (method: string, name: string, fault: string) =>
  `Failed to execute '${method}' on '${name}': ${fault}`;

export type Size = (chunk: unknown) => number;
export const ONE: Size = () => 1;

export interface Strategy {
  mark: number;
  size: Size;
}

/** https://streams.spec.whatwg.org/#queue-with-sizes */
export class Queue {
  entries: { chunk: unknown; size: number }[] = [];
  total = 0;

  add(chunk: unknown, size: number): void {
    if (!(size >= 0 && size < Infinity)) throw new RangeError('The size of a chunk must be finite, and not negative');
    this.entries.push({ chunk, size });
    this.total += size;
  }

  take(): unknown {
    const { chunk, size } = this.entries.shift()!;
    // Rounding can take it below zero.
    this.total = this.total > size ? this.total - size : 0;
    return chunk;
  }
}
