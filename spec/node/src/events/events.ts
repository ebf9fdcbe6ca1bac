// `node:events`: the functions around EventEmitter. https://nodejs.org/api/events.html

import { AbortError, onAbort, requireSignal, signalOf, throwIfAborted } from '../internal/abort.ts';
import { EventEmitter, type Name, captureRejectionSymbol, captures, defaults, errorMonitor } from './emitter.ts';
import { invalidType, requireInteger, requireNumber, requireType } from '../internal/errors.ts';
import { type Callback, lacks, makeUnstoppable, targetListeners } from '../internal/natives.ts';
import { isError } from '../internal/realm.ts';

/** An EventEmitter, an EventTarget, or whatever has the methods of one. */
type Target = any;

const EITHER = 'an instance of EventEmitter or EventTarget';
const isTarget = (target: Target) => typeof target?.addEventListener === 'function';

/** Returns how to stop listening. */
function listen(target: Target, name: Name, listener: Callback, how: 'on' | 'once'): () => void {
  if (typeof target.on === 'function') {
    target[how](name, listener);
    return () => target.removeListener(name, listener);
  }
  if (!isTarget(target)) throw invalidType('emitter', 'an instance of EventEmitter', target);
  target.addEventListener(name, listener, { once: how === 'once' });
  if (how === 'once') makeUnstoppable(target, name, listener);
  return () => target.removeEventListener(name, listener);
}

/** Only an emitter gives `error` a meaning of its own. */
const mayFail = (target: Target, name: Name) => name !== 'error' && typeof target.on === 'function';

// Being async and returning a promise, it answers one microtask after the event, as Node's does.
async function once(target: Target, name: Name, options: { signal?: AbortSignal } = {}): Promise<unknown[]> {
  const signal = signalOf(options);
  throwIfAborted(signal);
  return new Promise((resolve, reject) => {
    const stops: (() => void)[] = [];
    function end<T>(settle: (result: T) => void, result: T) {
      for (const stop of stops) stop();
      settle(result);
    }
    stops.push(listen(target, name, (...values) => end(resolve, values), 'once'));
    if (mayFail(target, name)) stops.push(listen(target, 'error', error => end(reject, error), 'once'));
    if (signal) stops.push(onAbort(signal, () => end(reject, new AbortError(signal))));
  });
}

/** Makes `on` give each event's first value, and not the list of them. */
export const FIRST_VALUE = Symbol('kFirstEventParam');

interface OnOptions {
  [FIRST_VALUE]?: boolean;
  signal?: AbortSignal;
  close?: Name[];
  highWaterMark?: number;
  lowWaterMark?: number;
}

const asyncIteratorPrototype = Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype);

function on(target: Target, name: Name, options: OnOptions = {}): AsyncIterableIterator<unknown[]> {
  const signal = signalOf(options);
  throwIfAborted(signal);
  const { highWaterMark = Number.MAX_SAFE_INTEGER, lowWaterMark = 1 } = options;
  requireInteger(highWaterMark, 'options.highWaterMark', 1);
  requireInteger(lowWaterMark, 'options.lowWaterMark', 1);

  const unread: unknown[][] = [];
  const readers: PromiseWithResolvers<unknown>[] = [];
  const stops: (() => void)[] = [];
  let [isPaused, isClosed] = [false, false];
  let failure: unknown;

  function close() {
    while (stops.length > 0) stops.pop()!();
    [isPaused, isClosed] = [false, true];
    const end = { done: true, value: undefined };
    for (const reader of readers.splice(0)) reader.resolve(end);
    return Promise.resolve(end);
  }
  function fail(error: unknown) {
    if (readers.length > 0) readers.shift()!.reject(error);
    else failure = error;
    close();
  }
  function receive(...values: any[]) {
    const value = options[FIRST_VALUE] ? values[0] : values;
    if (readers.length > 0) return readers.shift()!.resolve({ done: false, value });
    if (unread.push(value) > highWaterMark && !isPaused) {
      isPaused = true;
      target.pause();
    }
  }
  function next() {
    if (unread.length > 0) {
      const value = unread.shift();
      if (isPaused && unread.length < lowWaterMark) {
        isPaused = false;
        target.resume();
      }
      return Promise.resolve({ done: false, value });
    } else if (failure) {
      const rejected = Promise.reject(failure);
      failure = undefined;
      return rejected;
    } else if (isClosed) {
      return close();
    }
    readers.push(Promise.withResolvers());
    return readers.at(-1)!.promise;
  }
  function throwInto(error: unknown) {
    if (!isError(error)) throw invalidType('EventEmitter.AsyncIterator', 'an instance of Error', error);
    fail(error);
  }

  stops.push(listen(target, name, receive, 'on'));
  if (mayFail(target, name)) stops.push(listen(target, 'error', fail, 'on'));
  for (const closing of options.close ?? []) stops.push(listen(target, closing, close, 'on'));
  if (signal) stops.push(onAbort(signal, () => fail(new AbortError(signal))));
  return Object.setPrototypeOf({ next, return: close, throw: throwInto }, asyncIteratorPrototype);
}

function addAbortListener(signal: AbortSignal, listener: () => void): object {
  requireSignal(signal, 'signal');
  requireType(listener, 'function', 'listener');
  if (signal.aborted) queueMicrotask(() => listener());
  const stop = onAbort(signal.aborted ? undefined : signal, listener);
  return { __proto__: null, [Symbol.dispose]: stop };
}

function getEventListeners(target: Target, name: Name): Callback[] {
  if (typeof target.listeners === 'function') return target.listeners(name);
  const listeners = targetListeners(target, name);
  if (!listeners) throw invalidType('emitter', EITHER, target);
  return listeners;
}

function listenerCount(target: Target, name: Name): number {
  return typeof target.listenerCount === 'function'
    ? target.listenerCount(name)
    : getEventListeners(target, name).length;
}

const targetLimits = new WeakMap<object, number>();

function getMaxListeners(target: Target): number {
  if (typeof target?.getMaxListeners === 'function') return target.getMaxListeners();
  if (!isTarget(target)) throw invalidType('emitter', EITHER, target);
  return targetLimits.get(target) ?? (target instanceof AbortSignal ? 0 : defaults.maxListeners);
}

function setMaxListeners(count = defaults.maxListeners, ...targets: Target[]): void {
  requireNumber(count, 'setMaxListeners', 0);
  if (targets.length === 0) defaults.maxListeners = count;
  for (const target of targets) {
    if (typeof target?.setMaxListeners === 'function') target.setMaxListeners(count);
    else if (isTarget(target)) targetLimits.set(target, count);
    else throw invalidType('eventTargets', EITHER, target);
  }
}

const members = {
  EventEmitter,
  addAbortListener,
  once,
  on,
  getEventListeners,
  getMaxListeners,
  setMaxListeners,
  listenerCount,
  errorMonitor,
  captureRejectionSymbol,
  usingDomains: false,
  get captureRejections() {
    return EventEmitter.prototype[captures];
  },
  set captureRejections(value: boolean) {
    requireType(value, 'boolean', 'EventEmitter.captureRejections');
    EventEmitter.prototype[captures] = value;
  },
  get defaultMaxListeners() {
    return defaults.maxListeners;
  },
  set defaultMaxListeners(count: number) {
    requireNumber(count, 'defaultMaxListeners', 0);
    defaults.maxListeners = count;
  },
};

export const events = Object.defineProperties(EventEmitter, Object.getOwnPropertyDescriptors(members));
lacks(events, 'events.', 'EventEmitterAsyncResource init');
