// EventEmitter. https://nodejs.org/api/events.html#class-eventemitter
//
// It is a function and keeps its listeners in `_events`, since old libraries call it without `new` and look there.

import { coded, requireNumber, requireType } from '../internal/errors.ts';
import { type Callback, at, here, inspect, process } from '../internal/natives.ts';
import { isError } from '../internal/realm.ts';

export type Name = string | symbol;
/** One that runs once is wrapped, and the wrapper has the original. */
type Listener = Callback & { listener?: Callback };
type Listeners = Listener[] & { warned?: boolean };

export const errorMonitor = Symbol('events.errorMonitor');
export const captureRejectionSymbol = Symbol.for('nodejs.rejection');
export const captures = Symbol('kCapture');
const shapeMode = Symbol('shapeMode');

export const defaults = { maxListeners: 10 };

type Methods = typeof methods;
export interface Emitter extends Methods {
  _events?: Record<Name, Listener | Listeners | undefined>;
  _eventsCount: number;
  _maxListeners?: number;
  [captures]: boolean;
  [shapeMode]: boolean;
  [captureRejectionSymbol]?: Callback;
}

export function EventEmitter(this: Emitter, options?: { captureRejections?: boolean }): void {
  const isFresh = this._events === undefined || this._events === Object.getPrototypeOf(this)._events;
  if (isFresh) forgetAll(this);
  this._maxListeners = this._maxListeners || undefined;
  this[shapeMode] = !isFresh;
  if (options?.captureRejections) requireType(options.captureRejections, 'boolean', 'options.captureRejections');
  this[captures] = options?.captureRejections || EventEmitter.prototype[captures];
}

function forgetAll(emitter: Emitter): void {
  emitter._events = Object.create(null);
  emitter._eventsCount = 0;
}

/** If there are several, it is the array that the emitter keeps. */
function storedListeners(emitter: Emitter, name: Name): Listeners {
  const found = emitter._events?.[name];
  return found === undefined ? [] : typeof found === 'function' ? [found] : found;
}

/** A copy, so that an `emit` is not disturbed by what its listeners add and remove. */
const listenersOf = (emitter: Emitter, name: Name): Listener[] => storedListeners(emitter, name).slice();

function store(emitter: Emitter, name: Name, listeners: Listeners): void {
  const events = emitter._events!;
  emitter._eventsCount += Number(listeners.length > 0) - Number(events[name] !== undefined);
  if (listeners.length === 0) delete events[name];
  else events[name] = listeners.length === 1 ? listeners[0] : listeners;
}

function add(emitter: Emitter, name: Name, listener: Listener, end: 'push' | 'unshift'): Emitter {
  requireType(listener, 'function', 'listener');
  if (emitter._events === undefined) forgetAll(emitter);
  else if (emitter._events.newListener !== undefined) emitter.emit('newListener', name, listener.listener ?? listener);
  const listeners = storedListeners(emitter, name);
  listeners[end](listener);
  store(emitter, name, listeners);
  const most = emitter._maxListeners ?? defaults.maxListeners;
  if (most > 0 && listeners.length > Math.max(most, 1) && !listeners.warned) {
    listeners.warned = true;
    const message =
      `Possible EventEmitter memory leak detected. ${listeners.length} ${String(name)} listeners added to ` +
      `${inspect(emitter, -1)}. MaxListeners is ${most}. Use emitter.setMaxListeners() to increase limit`;
    const details = { name: 'MaxListenersExceededWarning', emitter, type: name, count: listeners.length };
    process.emitWarning(Object.assign(new Error(message), details));
  }
  return emitter;
}

function onlyOnce(emitter: Emitter, name: Name, listener: Callback): Listener {
  requireType(listener, 'function', 'listener');
  let hasRun = false;
  const onceWrapper = (...values: unknown[]) => {
    if (hasRun) return;
    emitter.removeListener(name, onceWrapper);
    hasRun = true;
    return Reflect.apply(listener, emitter, values);
  };
  return Object.assign(onceWrapper, { listener });
}

function captureRejection(emitter: Emitter, result: any, name: Name, values: unknown[]): void {
  const place = here();
  function report(reason: unknown) {
    const handler = emitter[captureRejectionSymbol];
    if (typeof handler === 'function') return handler.call(emitter, reason, name, ...values);
    // An `error` listener that rejects must not lead to itself.
    emitter[captures] = false;
    try {
      at(place, () => emitter.emit('error', reason));
    } finally {
      emitter[captures] = true;
    }
  }
  try {
    const { then } = result;
    if (typeof then !== 'function') return;
    then.call(result, undefined, (reason: unknown) => at(place, () => process.nextTick(report, reason)));
  } catch (error) {
    emitter.emit('error', error);
  }
}

function unhandled(error: unknown): Error {
  if (isError(error)) return error;
  return Object.assign(coded(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${inspect(error)})`), { context: error });
}

const methods = {
  setMaxListeners(this: Emitter, count: number): Emitter {
    requireNumber(count, 'setMaxListeners', 0);
    this._maxListeners = count;
    return this;
  },
  getMaxListeners(this: Emitter): number {
    return this._maxListeners ?? defaults.maxListeners;
  },
  emit(this: Emitter, name: Name, ...values: unknown[]): boolean {
    if (name === 'error') {
      if (this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...values);
      if (this._events?.error === undefined) throw unhandled(values[0]);
    }
    const listeners = listenersOf(this, name);
    for (let index = 0; index < listeners.length; index++) {
      const result = Reflect.apply(listeners[index], this, values);
      if (result != null && this[captures]) captureRejection(this, result, name, values);
    }
    return listeners.length > 0;
  },
  addListener(this: Emitter, name: Name, listener: Callback): Emitter {
    return add(this, name, listener, 'push');
  },
  prependListener(this: Emitter, name: Name, listener: Callback): Emitter {
    return add(this, name, listener, 'unshift');
  },
  once(this: Emitter & { on: Callback }, name: Name, listener: Callback): Emitter {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },
  prependOnceListener(this: Emitter, name: Name, listener: Callback): Emitter {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },
  removeListener(this: Emitter, name: Name, listener: Callback): Emitter {
    requireType(listener, 'function', 'listener');
    const listeners = storedListeners(this, name);
    const index = listeners.findLastIndex(known => known === listener || known.listener === listener);
    if (index < 0) return this;
    const [removed] = listeners.splice(index, 1);
    store(this, name, listeners);
    if (this._events!.removeListener !== undefined) {
      this.emit('removeListener', name, removed.listener ?? listener);
    }
    return this;
  },
  removeAllListeners(this: Emitter, ...names: Name[]): Emitter {
    if (this._events === undefined) return this;
    const isWatched = this._events.removeListener !== undefined;
    if (names.length > 0) {
      if (!isWatched) store(this, names[0], []);
      for (const listener of listenersOf(this, names[0]).reverse()) this.removeListener(names[0], listener);
      return this;
    }
    const others = Reflect.ownKeys(this._events).filter(name => name !== 'removeListener');
    for (const name of isWatched ? [...others, 'removeListener'] : []) this.removeAllListeners(name);
    forgetAll(this);
    return this;
  },
  listeners(this: Emitter, name: Name): Callback[] {
    return listenersOf(this, name).map(known => known.listener ?? known);
  },
  rawListeners(this: Emitter, name: Name): Callback[] {
    return listenersOf(this, name);
  },
  listenerCount(this: Emitter, name: Name, listener?: Callback): number {
    const listeners = storedListeners(this, name);
    if (listener == null) return listeners.length;
    return listeners.filter(known => known === listener || known.listener === listener).length;
  },
  eventNames(this: Emitter): Name[] {
    return this._eventsCount > 0 ? Reflect.ownKeys(this._events!) : [];
  },
};

const empty = { _events: undefined, _eventsCount: 0, _maxListeners: undefined };
Object.assign(EventEmitter.prototype, empty, methods, { on: methods.addListener, off: methods.removeListener });
Object.defineProperty(EventEmitter.prototype, captures, { value: false, writable: true });

// `process` has had its `_events` from the start, and a stand-in for this prototype.
Object.setPrototypeOf(Object.getPrototypeOf(process), EventEmitter.prototype);
EventEmitter.call(process as unknown as Emitter);
