// What a Mocha file declares with, and what its functions have as `this`. https://mochajs.org/#interfaces

import { type Attempt, type Work, workOf } from './attempt.ts';
import { Group, type HookName, type Mode, Test } from './tree.ts';
import { type Callback, lacks } from '../internal/natives.ts';

const UNITS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5 };

/** A number of milliseconds, or a text such as "2s". 0 is no limit. */
export function limitOf(given: unknown): number {
  const [, count, unit] = `${given}`.match(/^([\d.]+) *(ms|s|m|h)?/) ?? [];
  const milliseconds = Number(count) * UNITS[unit ?? 'ms'];
  return milliseconds > 0 && milliseconds < 2 ** 31 - 1 ? milliseconds : Infinity;
}

/** What `this.skip()` throws. */
export class Pending {}

/** The members that a suite, a test and a hook share. Retries and slowness change no result. */
function handle<T extends { limit?: number }>(holder: T, changed = () => {}) {
  const inert = (usual: number) =>
    function (this: unknown, ...values: unknown[]) {
      return values.length > 0 ? this : usual;
    };
  return {
    timeout(this: unknown, ...values: unknown[]) {
      if (values.length === 0) return holder.limit === Infinity ? 0 : holder.limit;
      holder.limit = limitOf(values[0]);
      changed();
      return this;
    },
    slow: inert(75),
    retries: inert(-1),
    bail: inert(0),
  };
}

const names = (declared: Group | Test) => ({
  title: declared.title,
  parent: declared.parent,
  fullTitle: () => declared.titles.join(' '),
  titlePath: () => declared.titles,
  isPending: () => declared.isSkipped,
});

/** A test or a hook, as the program sees it. */
export interface Runnable {
  title: string;
  state?: string;
  err?: unknown;
  attempt?: Attempt;
  timeout(...values: unknown[]): unknown;
}

export const timeoutMessage = (limit: number) => `Timeout of ${limit}ms exceeded`;

function runnable(holder: { limit?: number }, members: object): Runnable {
  const own: Runnable = {
    title: '',
    ...members,
    ...handle(holder, () => own.attempt?.limit(holder.limit!, timeoutMessage(holder.limit!))),
  };
  return own;
}

class Context {
  test?: Runnable;
  currentTest?: Runnable;

  runnable() {
    return this.test;
  }

  timeout(...values: unknown[]) {
    const answer = this.test?.timeout(...values);
    return values.length > 0 ? this : answer;
  }

  slow() {
    return this;
  }

  retries() {
    return this;
  }

  skip(): never {
    throw new Pending();
  }
}

export type Hook = Work & { limit?: number; runnable: Runnable };

export class MochaTest extends Test {
  runnable!: Runnable;
}

export class Suite extends Group {
  ctx: Context;
  override limit = this.parent?.limit;

  constructor(title: string, parent: Suite | undefined, mode: Mode) {
    super(title, parent, mode);
    this.ctx = Object.create(parent?.ctx ?? new Context());
    const { parent: _, title: __, ...members } = names(this);
    Object.assign(this, members, handle(this), { root: !parent });
  }

  addHook(name: HookName, first: unknown, second?: Callback): Runnable {
    const hook = { ...workOf((typeof first === 'function' ? first : second) as Callback), limit: this.limit } as Hook;
    hook.runnable = runnable(hook, {
      ...names(this),
      title: `"${name}" hook`,
      parent: this,
      ctx: this.ctx,
      type: 'hook',
    });
    if (typeof hook.call === 'function') this.hooks[name].push(hook);
    return hook.runnable;
  }
}
for (const name of ['beforeAll', 'afterAll', 'beforeEach', 'afterEach'] as const)
  Object.assign(Suite.prototype, {
    [name](this: Suite, first: unknown, second?: Callback) {
      this.addHook(name, first, second);
      return this;
    },
  });
lacks(Suite.prototype, "a Mocha suite's ", 'tests suites addTest addSuite eachTest on emit');

/** The functions of both interfaces, by name. */
export function interfaceOf(root: Suite, file: string): Record<string, Callback> {
  let current = root;
  const withModes = (declare: (mode: Mode) => Callback) =>
    Object.assign(declare(undefined), { only: declare('only'), skip: declare('skip') });
  const describe = withModes(mode => (title: string, describe?: Callback) => {
    if (typeof title !== 'string')
      throw new TypeError(`Suite argument "title" must be a string. Received type "${typeof title}"`);
    if (!describe && mode !== 'skip') throw new TypeError(`Suite "${title}" was defined but no callback was supplied.`);
    const [outer, suite] = [current, (current = Object.assign(new Suite(title, current, mode), { file }))];
    describe?.call(suite);
    current = outer;
    return suite;
  });
  const it = withModes(mode => (title: string, call?: Callback) => {
    if (typeof title !== 'string')
      throw new TypeError(`Test argument "title" should be a string. Received type "${typeof title}"`);
    const test = new MochaTest(title, current, call ? mode : 'skip');
    [test.work, test.limit] = [call && workOf(call), current.limit];
    return (test.runnable = runnable(test, { ...names(test), ctx: current.ctx, file, fn: call, type: 'test' }));
  });
  const hook = (name: HookName) => (first: unknown, second?: Callback) => current.addHook(name, first, second);
  const [before, after, beforeEach, afterEach] = (['beforeAll', 'afterAll', 'beforeEach', 'afterEach'] as const).map(
    hook,
  );
  return {
    ...{ describe, context: describe, xdescribe: describe.skip, xcontext: describe.skip },
    ...{ it, specify: it, xit: it.skip, xspecify: it.skip, before, after, beforeEach, afterEach },
    ...{ suite: describe, test: it, suiteSetup: before, suiteTeardown: after, setup: beforeEach, teardown: afterEach },
  };
}

export const OF_TDD = ['suite', 'test', 'suiteSetup', 'suiteTeardown', 'setup', 'teardown'];
