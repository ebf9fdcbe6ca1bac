// One call of a test's or a hook's function: how it finishes, times out and fails.

import { onAbort, requireSignal } from '../internal/abort.ts';
import { runWith } from '../async_hooks/context.ts';
import { coded, requireNumber } from '../internal/errors.ts';
import {
  type Callback,
  type Place,
  at,
  clearTimeout,
  here,
  placeOf,
  setTimeout,
  summary,
} from '../internal/natives.ts';
import { types } from '../util/types.ts';

export interface Options {
  concurrency?: number | boolean;
  expectFailure?: any;
  only?: boolean;
  plan?: number;
  signal?: AbortSignal;
  skip?: unknown;
  timeout?: number;
  todo?: unknown;
}

export type HookName = 'before' | 'after' | 'beforeEach' | 'afterEach';

/** Why a test has failed, and where. One that only passes on another's failure has no place, and is not reported. */
export interface Fault {
  reason: unknown;
  text: string;
  place?: Place;
}

/** What `loopcheck test` is told of a file's tests, and does for them. Without one, a failed test is a finding. */
export interface Supervisor {
  file: string;
  /** That of a test which has none of its own. */
  timeout: number;
  /** Runs a test or a suite whose turn has come, or leaves it out. */
  admit(test: any, run: () => Promise<void>, leaveOut: () => void): Promise<void>;
  fail(test: any, text: string, place: Place): void;
  conclude(test: any): void;
  afterAll(go: () => void): void;
  /** Returns how to clear it. */
  startTimeout(callback: () => void, milliseconds: number): () => void;
}

export const supervision: { by?: Supervisor; hasDeclared?: boolean } = {};

function startTimeout(callback: () => void, milliseconds: number): () => void {
  if (supervision.by) return supervision.by.startTimeout(callback, milliseconds);
  const timer = setTimeout(callback, milliseconds).unref();
  return () => clearTimeout(timer);
}

export const LONGEST_DELAY = 2 ** 31 - 1;
/** The key of the running test or hook in an asynchronous context. */
export const CURRENT = {};

const noop = () => {};
export const runnerError = (message: string) => coded(Error, 'ERR_TEST_FAILURE', message);

/** Node's internal combinators wrap each input and the result, which costs a microtask on either side. */
const wrapped = (promises: Promise<unknown>[]) => promises.map(promise => promise.then());
export const race = (...promises: Promise<unknown>[]) => Promise.race(wrapped(promises)).then();

/** What tests and hooks have in common: a function of the program, which has a while to finish. */
export class Runnable {
  place = here();
  fault?: Fault;
  isOver = false;
  controller = new AbortController();
  timeout: number;
  work: Callback;
  outerSignal?: AbortSignal;

  constructor(work: unknown, { timeout, signal }: Options, inheritedTimeout = Infinity) {
    if (timeout != null && timeout !== Infinity) requireNumber(timeout, 'options.timeout', 0, LONGEST_DELAY);
    if (signal !== undefined) requireSignal(signal, 'options.signal');
    this.work = typeof work === 'function' ? (work as Callback) : noop;
    this.timeout = timeout == null || timeout === Infinity ? inheritedTimeout : timeout;
    this.outerSignal = signal;
    onAbort(signal, () => this.cancel(signal!.reason));
  }

  faultOf(reason: any): Fault {
    const isRunners = placeOf(reason) !== undefined && reason.code === 'ERR_TEST_FAILURE';
    return { reason, text: isRunners ? reason.message : summary(reason), place: placeOf(reason) ?? this.place };
  }

  /** Only the first failure counts. */
  fail(reason: unknown): void {
    this.fault ??= this.faultOf(reason);
  }

  error(message: string): Error {
    return at(this.place, () => runnerError(message));
  }

  cancel(reason: unknown): void {
    if (this.isOver || this.fault) return;
    this.fail(reason);
    this.controller.abort();
  }

  isAborted(): boolean {
    if (this.outerSignal?.aborted) this.cancel(this.outerSignal.reason);
    return this.controller.signal.aborted;
  }

  /** A promise that ends the wait on a timeout or an abort, and how to dispose of it. */
  limit(): [Promise<unknown>, () => void] {
    const { promise, resolve } = Promise.withResolvers<void>();
    if (this.controller.signal.aborted) queueMicrotask(resolve);
    const stop = onAbort(this.controller.signal, () => resolve());
    if (this.timeout === Infinity) return [promise, stop];
    const clear = at(this.place, () => startTimeout(resolve, this.timeout));
    const expired = promise.then(() => {
      throw Object.assign(this.error(`test timed out after ${this.timeout}ms`), { failureType: 'testTimeoutFailure' });
    });
    return [expired, () => (stop(), clear())];
  }

  invoke(context: object, ...rest: unknown[]): unknown {
    return at(this.place, () => runWith(CURRENT, this, () => this.work.call(context, context, ...rest)));
  }

  /** Calls the function. One with a second parameter finishes by calling that. */
  begin(context: object): Promise<unknown> {
    if (this.work.length !== 2) return Promise.resolve(this.invoke(context));
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    let calls = 0;
    const result = this.invoke(context, (error: unknown) => {
      if (calls === 2) return;
      if (++calls === 2) throw runnerError('callback invoked multiple times');
      if (error) reject(error);
      else resolve();
    });
    if (!types.isPromise(result)) return promise;
    this.fail(this.error('passed a callback but also returned a Promise'));
    return result as Promise<unknown>;
  }
}

export class Hook extends Runnable {
  name: HookName;
  #firstRun?: Promise<void>;

  constructor(name: HookName, work: unknown, options: Options) {
    super(work, options);
    this.name = name;
  }

  run(context: object): Promise<void> {
    return this.name.endsWith('Each') ? this.#run(context) : (this.#firstRun ??= this.#run(context));
  }

  async #run(context: object): Promise<void> {
    if (this.fault && !this.outerSignal?.aborted) [this.fault, this.controller] = [undefined, new AbortController()];
    if (this.isAborted()) return;
    const [limit, dispose] = this.limit();
    try {
      await race(this.begin(context), limit);
    } catch (reason) {
      this.fail(reason);
    }
    // A hook has no hooks, but waits for those after it all the same.
    await undefined;
    await undefined;
    dispose();
  }
}

/** Carries a hook's fault to the test that it ran for. */
export class HookFailure {
  fault: Fault;

  constructor({ name, fault }: Hook) {
    this.fault = { ...fault!, text: `in its ${name} hook: ${fault!.text}` };
  }
}
