// One call of a test's or a hook's function, which ends by returning, by its promise, by `done`, or by the runner's timeout.

import { type Callback, type Place, at, clearAlarm, here, setAlarm } from '../internal/natives.ts';

/** A function of the program, and where it was handed to the runner. */
export interface Work {
  call: Callback;
  place: Place;
}

/** Undefined if the work has succeeded. */
export type Failure = { reason: unknown } | undefined;

export const workOf = (call: Callback): Work => ({ call, place: here() });

export const isThenable = (value: any): value is PromiseLike<unknown> => typeof value?.then === 'function';

export class Attempt {
  #settle?: (failure: Failure) => void;
  #ring?: () => void;
  work: Work;
  /** Its last limit, and the time that it had taken before that was set. */
  #limit = Infinity;
  #used = 0;
  /** Whether it fails at its end if it has taken longer in all than its last limit. */
  isPunctual = false;

  /** `settle` is called once, and at once when the work ends. */
  constructor(work: Work, settle: (failure: Failure) => void) {
    [this.work, this.#settle] = [work, settle];
  }

  get isOver(): boolean {
    return !this.#settle;
  }

  /** Starts its timeout anew. With `Infinity`, it fails only once nothing is left that could end it. */
  limit(milliseconds: number, message: string): void {
    if (this.isOver) return;
    this.#stopClock();
    this.#limit = milliseconds;
    const text =
      milliseconds === Infinity ? 'the test never finishes: it still waits, but nothing is left to do' : message;
    this.#ring = () => this.fail(this.error(text));
    at(this.work.place, () => setAlarm(this.#ring!, milliseconds));
  }

  error(message: string): Error {
    return at(this.work.place, () => new Error(message));
  }

  /** What the function returns. If it throws, that is the attempt's end. */
  invoke(self: unknown, ...values: unknown[]): unknown {
    try {
      return at(this.work.place, () => Reflect.apply(this.work.call, self, values));
    } catch (reason) {
      this.fail(reason);
    }
  }

  /** Ends it when the result has settled, if that is a promise, and otherwise now. */
  follow(result: unknown): void {
    if (!isThenable(result)) return this.pass();
    result.then(
      () => this.pass(),
      reason => this.fail(reason),
    );
  }

  pass(): void {
    this.#stopClock();
    if (this.isPunctual && this.#ring && this.#used > this.#limit) this.#ring();
    else this.#end(undefined);
  }

  fail(reason: unknown): void {
    this.#end({ reason });
  }

  #stopClock(): void {
    const left = this.#ring ? clearAlarm(this.#ring) : Infinity;
    if (this.isPunctual && left !== Infinity) this.#used += this.#limit - left;
  }

  #end(failure: Failure): void {
    const settle = this.#settle;
    if (this.#ring) clearAlarm(this.#ring);
    this.#settle = this.#ring = undefined;
    settle?.(failure);
  }
}
