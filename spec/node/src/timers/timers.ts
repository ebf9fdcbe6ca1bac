// `node:timers` and `node:timers/promises`: `node-promises-api`. https://nodejs.org/api/timers.html

import { AbortError, onAbort, signalOf, throwIfAborted } from '../internal/abort.ts';
import { requireType } from '../internal/errors.ts';
import * as host from '../internal/natives.ts';

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

function check(delay: number | undefined, options: Options): void {
  host.citePromisesApi();
  if (delay !== undefined) requireType(delay, 'number', 'delay');
  const signal = signalOf(options);
  if (options.ref !== undefined) requireType(options.ref, 'boolean', 'options.ref');
  throwIfAborted(signal);
}

function wait(start: (resolve: host.Callback) => host.Timer, clear: host.Callback, options: Options, delay?: number) {
  try {
    check(delay, options);
  } catch (error) {
    return Promise.reject(error);
  }
  const { promise, resolve, reject } = Promise.withResolvers();
  const timer = start(resolve);
  const { signal, ref } = options;
  if (ref === false) timer.unref();
  if (!signal) return promise;
  const stop = onAbort(signal, () => {
    clear(timer);
    reject(new AbortError(signal));
  });
  return withFinally(promise, stop);
}

/** Node's internal `finally` wraps the promise on both sides, and each wrapper costs a microtask. */
function withFinally(promise: Promise<unknown>, last: () => void): Promise<unknown> {
  return new Promise((resolve, reject) => promise.then().finally(last).then(resolve, reject));
}

function setTimeout(delay?: number, value?: unknown, options: Options = {}): Promise<unknown> {
  return wait(resolve => host.setTimeout(resolve, delay, value), host.clearTimeout, options, delay);
}

function setImmediate(value?: unknown, options: Options = {}): Promise<unknown> {
  return wait(resolve => host.setImmediate(resolve, value), host.clearImmediate, options);
}

async function* setInterval(delay?: number, value?: unknown, options: Options = {}): AsyncGenerator<unknown> {
  check(delay, options);
  const { signal, ref } = options;
  let owed = 0;
  let wake: host.Callback | undefined;
  const timer = host.setInterval(() => {
    owed++;
    wake?.();
    wake = undefined;
  }, delay);
  if (ref === false) timer.unref();
  const stop = onAbort(signal, () => {
    host.clearInterval(timer);
    wake?.(Promise.reject(new AbortError(signal)));
  });
  try {
    while (!signal?.aborted) {
      if (owed === 0) await new Promise(resolve => (wake = resolve));
      for (; owed > 0; owed--) yield value;
    }
    throw new AbortError(signal);
  } finally {
    host.clearInterval(timer);
    stop();
  }
}

class Scheduler {
  yield() {
    return setImmediate();
  }

  wait(delay?: number, options?: Options) {
    return setTimeout(delay, undefined, options);
  }
}

export const promises = { setTimeout, setImmediate, setInterval, scheduler: new Scheduler() };

export const timers = {
  setTimeout: host.setTimeout,
  clearTimeout: host.clearTimeout,
  setImmediate: host.setImmediate,
  clearImmediate: host.clearImmediate,
  setInterval: host.setInterval,
  clearInterval: host.clearInterval,
  promises,
};

export const promisified = Symbol.for('nodejs.util.promisify.custom');
host.hide(host.setTimeout, promisified, setTimeout);
host.hide(host.setImmediate, promisified, setImmediate);
