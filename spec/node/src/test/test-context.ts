// What a test's function is given. https://nodejs.org/api/test.html#class-testcontext

import { assertions } from '../assert/assert.ts';
import { requireInteger, requireNumber, requireType } from '../internal/errors.ts';
import { MockTracker } from './mock.ts';
import { type Callback, type Timer, at, clearTimeout, here, lacks, ownFiles, setTimeout } from '../internal/natives.ts';
import { LONGEST_DELAY, type Options, runnerError, supervision } from './test-runnable.ts';
import { Test } from './test-tree.ts';

/** How many assertions and subtests a test has announced. */
export class Plan {
  #place = here();
  #expected: number;
  #wait: boolean | number;
  #actual = 0;
  #met?: PromiseWithResolvers<void>;
  #timer?: Timer;

  constructor(expected: number, wait: boolean | number) {
    requireInteger(expected, 'count', 0);
    if (typeof wait !== 'boolean') requireNumber(wait, 'options.wait', 0, LONGEST_DELAY);
    [this.#expected, this.#wait] = [expected, wait];
  }

  count(): void {
    if (++this.#actual !== this.#expected) return;
    clearTimeout(this.#timer);
    this.#met?.resolve();
  }

  /** Throws unless it is met, or may be waited for. */
  check(): Promise<void> | undefined {
    if (this.#actual === this.#expected) return;
    const error = (message: string) => at(this.#place, () => runnerError(message));
    if (this.#wait === false) throw error(`plan expected ${this.#expected} assertions but received ${this.#actual}`);
    const { promise, reject } = (this.#met = Promise.withResolvers());
    const wait = this.#wait;
    const expire = () =>
      reject(error(`plan timed out after ${wait}ms with ${this.#actual} assertions when expecting ${this.#expected}`));
    if (wait !== true) this.#timer = at(this.#place, () => setTimeout(expire, wait));
    return promise;
  }
}

export class SuiteContext {
  #test: Test;

  constructor(test: Test) {
    this.#test = test;
  }

  get signal() {
    return this.#test.controller.signal;
  }

  get name() {
    return this.#test.name;
  }

  get fullName() {
    return this.#test.fullName;
  }

  get filePath() {
    return supervision.by?.file ?? ownFiles[0][1];
  }

  get passed() {
    return this.#test.hasPassed && !this.#test.fault;
  }

  get attempt() {
    return 0;
  }

  // These two speak to the reporter, which prints no lines here.
  diagnostic(): void {}
  log(): void {}
}

const assertPrototype = lacks(Object.create(null), 't.assert.', 'snapshot fileSnapshot');

export class TestContext extends SuiteContext {
  #test: Test;
  #assert?: object;

  constructor(test: Test) {
    super(test);
    this.#test = test;
  }

  get error() {
    const { fault } = this.#test;
    return fault
      ? Object.assign(runnerError((fault.reason as Error)?.message ?? fault.text), { cause: fault.reason })
      : null;
  }

  get mock() {
    return (this.#test.mock ??= new MockTracker());
  }

  /** As in Node, only a plan that was made before the first use counts these. */
  get assert() {
    const { plan } = this.#test;
    const counted = ([name, assertion]: [string, Callback]) => [
      name,
      (...values: unknown[]) => (plan?.count(), assertion(...values)),
    ];
    return (this.#assert ??= Object.setPrototypeOf(
      Object.fromEntries(Object.entries(assertions).map(counted)),
      assertPrototype,
    ));
  }

  plan(count: number, { wait = false }: { wait?: boolean | number } = {}): void {
    if (this.#test.plan) throw runnerError('cannot set plan more than once');
    this.#test.plan = new Plan(count, wait);
  }

  runOnly(isSelective: unknown): void {
    this.#test.isSelective = Boolean(isSelective);
  }

  skip(): void {
    this.#test.isSkipped = true;
  }

  todo(): void {
    this.#test.isTodo = true;
  }

  test(...values: unknown[]): Promise<void> {
    this.#test.plan?.count();
    return this.#test.add(Test, values).start();
  }

  before(work: Callback, options?: Options): void {
    this.#test.addHook('before', work, options);
  }

  after(work: Callback, options?: Options): void {
    this.#test.addHook('after', work, options);
  }

  beforeEach(work: Callback, options?: Options): void {
    this.#test.addHook('beforeEach', work, options);
  }

  afterEach(work: Callback, options?: Options): void {
    this.#test.addHook('afterEach', work, options);
  }

  waitFor(condition: Callback, { interval = 50, timeout = 1000 } = {}): Promise<unknown> {
    requireType(condition, 'function', 'condition');
    requireNumber(interval, 'options.interval', 0, LONGEST_DELAY);
    requireNumber(timeout, 'options.timeout', 0, LONGEST_DELAY);
    const [place, { promise, resolve, reject }] = [here(), Promise.withResolvers()];
    let retry: Timer | undefined;
    let last: ErrorOptions | undefined;
    const deadline = setTimeout(() => {
      clearTimeout(retry);
      reject(at(place, () => new Error('waitFor() timed out', last)));
    }, timeout);
    async function poll() {
      try {
        resolve(await condition());
        clearTimeout(deadline);
      } catch (cause) {
        last = { cause };
        retry = at(place, () => setTimeout(poll, interval));
      }
    }
    poll();
    return promise;
  }
}

lacks(TestContext.prototype, 't.', 'tags workerId');
