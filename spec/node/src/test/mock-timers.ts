// `mock.timers`: timers that fire only when a test moves their clock. https://nodejs.org/api/test.html#class-mocktimers

import { AbortError, onAbort, throwIfAborted } from '../internal/abort.ts';
import { coded, invalidValue, requireNumber } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { promises, timers } from '../timers/timers.ts';

const APIS = ['setTimeout', 'setInterval', 'setImmediate', 'Date', 'scheduler.wait', 'AbortSignal.timeout'];
/** An immediate is overdue from the start. */
const IMMEDIATE = -1;

class Timeout {
  runAt = 0;
  interval?: number;
  close = () => this;
  fire = () => {};

  hasRef() {
    return true;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }

  refresh() {
    return this;
  }
}

type Wait = { signal?: AbortSignal } | undefined;

export class MockTimers {
  #now = 0;
  /** In the order of their making. */
  #pending = new Set<Timeout>();
  #undo?: (() => void)[];

  #set(repeats: boolean, callback: Callback, given: number | undefined, ...values: unknown[]): Timeout {
    const [timer, delay] = [new Timeout(), given! >= 2 ** 31 ? 1 : Number(given ?? 0)];
    const [fire, close] = [() => callback(...values), () => (this.#pending.delete(timer), timer)];
    this.#pending.add(timer);
    return Object.assign(timer, { runAt: this.#now + delay, interval: repeats ? delay : undefined, fire, close });
  }

  async #wait(delay: number, value: unknown, options: Wait): Promise<unknown> {
    throwIfAborted(options?.signal);
    const { promise, resolve, reject } = Promise.withResolvers();
    const [stop, timer] = [
      onAbort(options?.signal, () => reject(new AbortError(options!.signal))),
      this.#set(false, resolve, delay),
    ];
    try {
      await promise;
      return value;
    } finally {
      stop();
      timer.close();
    }
  }

  #date(): unknown {
    const [Real, now] = [Date, () => this.#now];
    function MockDate(...values: []) {
      if (!new.target) return new Real(now()).toString();
      return values.length > 0 ? new Real(...values) : new Real(now());
    }
    return Object.assign(MockDate, { prototype: Real.prototype, parse: Real.parse, UTC: Real.UTC, now, isMock: true });
  }

  /** For each API, what it replaces: objects, and their new members. */
  #fakes(api: string): [object, object][] {
    const clear = (timer: Timeout) => void this.#pending.delete(timer);
    const everywhere = (callbacks: object, promised: object): [object, object][] => [
      [globalThis, callbacks],
      [timers, callbacks],
      [promises, promised],
    ];
    switch (api) {
      case 'setTimeout':
        return everywhere(
          { setTimeout: this.#set.bind(this, false), clearTimeout: clear },
          { setTimeout: this.#wait.bind(this) },
        );
      case 'setInterval': {
        const setInterval = () => refuse('the `setInterval` of `timers/promises` under `mock.timers`');
        return everywhere({ setInterval: this.#set.bind(this, true), clearInterval: clear }, { setInterval });
      }
      case 'setImmediate': {
        const setImmediate = (callback: Callback, ...values: unknown[]) =>
          this.#set(false, callback, IMMEDIATE, ...values);
        return everywhere({ setImmediate, clearImmediate: clear }, { setImmediate: this.#wait.bind(this, IMMEDIATE) });
      }
      case 'Date':
        return [[globalThis, { Date: this.#date() }]];
      case 'scheduler.wait':
        return [
          [promises.scheduler, { wait: (delay: number, options: Wait) => this.#wait(delay, undefined, options) }],
        ];
      case 'AbortSignal.timeout': {
        const timeout = (delay: number) => {
          const controller = new AbortController();
          this.#set(false, () => controller.abort(), delay);
          return controller.signal;
        };
        return [[AbortSignal, { timeout }]];
      }
      default:
        throw invalidValue('options.apis', api, `option ${api} is not supported`);
    }
  }

  enable({ apis = APIS, now = 0 }: { apis?: string[]; now?: number | Date } = {}): void {
    if (this.#undo) throw coded(Error, 'ERR_INVALID_STATE', 'Invalid state: MockTimers is already enabled!');
    const [start, fakes] = [now instanceof Date ? now.getTime() : now, apis.flatMap(api => this.#fakes(api))];
    requireNumber(start, 'initialTime', now instanceof Date ? -Infinity : 0);
    this.#now = start;
    this.#undo = fakes.map(([holder, members]: any[]) => {
      const originals = Object.fromEntries(Object.keys(members).map(name => [name, holder[name]]));
      Object.assign(holder, members);
      return () => Object.assign(holder, originals);
    });
  }

  setTime(time = 0): void {
    if (!this.#undo)
      throw coded(
        Error,
        'ERR_INVALID_STATE',
        'Invalid state: You should enable MockTimers first by calling the .enable function',
      );
    if (!(time >= 0)) throw invalidValue('time', time, 'must be a positive integer');
    this.#now = time;
  }

  /** The clock moves first, so a timer that a callback sets counts from the end of the step. */
  tick(time = 1): void {
    this.setTime(time < 0 ? time : this.#now + time);
    for (;;) {
      const next = [...this.#pending].reduce(
        (first, timer) => (first && first.runAt <= timer.runAt ? first : timer),
        undefined as Timeout | undefined,
      );
      if (!next || next.runAt > this.#now) return;
      next.fire();
      if (next.interval === undefined) next.close();
      else next.runAt += next.interval;
    }
  }

  runAll(): void {
    this.tick(Math.max(this.#now, ...[...this.#pending].map(timer => timer.runAt)) - this.#now);
  }

  reset(): void {
    for (const undo of this.#undo?.reverse() ?? []) undo();
    [this.#undo, this.#now] = [undefined, 0];
    this.#pending.clear();
  }
}
