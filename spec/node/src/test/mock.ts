// The mocks of `node:test`. https://nodejs.org/api/test.html#class-mocktracker

import { invalidType, invalidValue, isObject, requireInteger, requireType } from '../internal/errors.ts';
import { MockTimers } from './mock-timers.ts';
import { type Callback, lacks } from '../internal/natives.ts';

interface Options {
  times?: number;
  getter?: boolean;
  setter?: boolean;
}

interface Recorded {
  arguments: unknown[];
  error: unknown;
  result: unknown;
  stack: Error;
  target: unknown;
  this: unknown;
}

/** A function that records its calls, with the object that controls it as its `mock`. */
function spyOn(original: Callback, implementation: Callback, times: number, undo?: () => void): Callback {
  if (times !== Infinity) requireInteger(times, 'options.times', 1);
  let calls: Recorded[] = [];
  const singles = new Map<number, Callback>();

  class MockFunctionContext {
    get calls() {
      return calls.slice();
    }

    callCount() {
      return calls.length;
    }

    mockImplementation(replacement: Callback) {
      requireType(replacement, 'function', 'implementation');
      implementation = replacement;
    }

    mockImplementationOnce(replacement: Callback, onCall = calls.length) {
      requireType(replacement, 'function', 'implementation');
      requireInteger(onCall, 'onCall', calls.length);
      singles.set(onCall, replacement);
    }

    resetCalls() {
      calls = [];
    }

    restore() {
      if (undo) undo();
      else implementation = original;
    }
  }
  const mock = new MockFunctionContext();

  function record(values: unknown[], target: unknown, self: unknown, perform: (work: Callback) => unknown): any {
    const work = singles.get(calls.length) ?? implementation;
    singles.delete(calls.length);
    if (calls.length + 1 === times) mock.restore();
    let result: unknown, error: unknown;
    try {
      return (result = perform(work));
    } catch (thrown) {
      throw (error = thrown);
    } finally {
      const call = { arguments: values, error, result, stack: new Error(), target, this: target ? result : self };
      calls.push(Object.setPrototypeOf(call, null));
    }
  }
  return new Proxy(original, {
    apply: (_, self, values) => record(values, undefined, self, work => Reflect.apply(work, self, values)),
    construct: (target, values, newTarget) =>
      record(values, target, undefined, work => Reflect.construct(work, values, newTarget)),
    get: (target, key, receiver) => (key === 'mock' ? mock : Reflect.get(target, key, receiver)),
  });
}

function findProperty(object: object | null, key: PropertyKey): PropertyDescriptor | undefined {
  return object
    ? (Object.getOwnPropertyDescriptor(object, key) ?? findProperty(Object.getPrototypeOf(object), key))
    : undefined;
}

/** The functions among the arguments, and the options that may follow any of them. */
function split(values: unknown[]): [Callback[], Options] {
  const [functions, options] = [values.filter(value => !isObject(value)), values.find(isObject)];
  for (const value of functions) if (value !== undefined) requireType(value, 'function', 'implementation');
  return [functions as Callback[], options ?? {}];
}

export class MockTracker {
  #mocks: { restore(): void }[] = [];
  #timers?: MockTimers;

  get timers(): MockTimers {
    return (this.#timers ??= new MockTimers());
  }

  #track(spy: any): Callback {
    this.#mocks.push(spy.mock);
    return spy;
  }

  fn(...values: unknown[]): Callback {
    const [[original = function () {}, implementation = original], { times = Infinity }] = split(values);
    return this.#track(spyOn(original, implementation, times));
  }

  method(object: any, name: PropertyKey, ...rest: unknown[]): Callback {
    if (!isObject(object) && typeof object !== 'function') throw invalidType('object', 'of type object', object);
    const [[implementation], { getter, setter, times = Infinity }] = split(rest);
    if (getter && setter) throw invalidValue('options.setter', setter, "cannot be used with 'options.getter'");
    const [descriptor, part] = [findProperty(object, name), getter ? 'get' : setter ? 'set' : 'value'] as const;
    const original = descriptor?.[part];
    if (typeof original !== 'function') throw invalidValue('methodName', original, 'must be a method');
    const spy = spyOn(original, implementation ?? original, times, () =>
      Object.defineProperty(object, name, descriptor!),
    );
    Object.defineProperty(object, name, { ...descriptor, [part]: spy });
    return this.#track(spy);
  }

  getter(object: object, name: PropertyKey, ...rest: unknown[]): Callback {
    const [[implementation], options] = split(rest);
    return this.method(object, name, implementation, { ...options, getter: true });
  }

  setter(object: object, name: PropertyKey, ...rest: unknown[]): Callback {
    const [[implementation], options] = split(rest);
    return this.method(object, name, implementation, { ...options, setter: true });
  }

  restoreAll(): void {
    for (const mock of this.#mocks) mock.restore();
  }

  reset(): void {
    this.restoreAll();
    this.#timers?.reset();
    this.#mocks = [];
  }
}

lacks(MockTracker.prototype, 'mock.', 'module property');
