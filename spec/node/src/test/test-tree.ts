// The order in which `node:test` runs tests, suites and hooks. https://nodejs.org/api/test.html
//
// A test can count the microtasks between two of these steps, so each takes as many as it does in Node 26.

import { assertions } from '../assert/assert.ts';
import { requireInteger } from '../internal/errors.ts';
import type { MockTracker } from './mock.ts';
import { type Place, isNode20, process, raise } from '../internal/natives.ts';
import { type Plan, SuiteContext, TestContext } from './test-context.ts';
import {
  type Fault,
  Hook,
  HookFailure,
  type HookName,
  type Options,
  Runnable,
  race,
  runnerError,
  supervision,
} from './test-runnable.ts';

const isSet = (option: unknown) => option !== undefined && option !== false;

export class Test extends Runnable {
  name: string;
  parent?: Test;
  children: Test[] = [];
  hooks: Record<HookName, Hook[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  context: object = new TestContext(this);
  plan?: Plan;
  mock?: MockTracker;
  options: Options;
  concurrency: number;
  isSkipped: boolean;
  isTodo: boolean;
  hasStarted = false;
  hasPassed = false;
  /** Whether it runs only those of its children that have, or hold, an `only`. */
  isSelective = false;
  holdsOnly = false;
  /** Whether its children must wait, since the suites are still being described. */
  isHeld = false;
  /** Resolves the first time that none of its children is unfinished. */
  childrenDone?: PromiseWithResolvers<void>;
  hasRunOutOfChildren = false;
  onceOutOfChildren?: () => void;
  #unfinished = new Set<Test>();
  #waiting: [Test, () => void][] = [];
  #active = 0;

  constructor(parent: Test | undefined, name: unknown, work: any, options: Options) {
    super(
      options.skip ? undefined : work,
      options,
      parent && (parent.parent ? parent.timeout : supervision.by?.timeout),
    );
    const { concurrency } = options;
    if (concurrency != null && typeof concurrency !== 'boolean') requireInteger(concurrency, 'options.concurrency', 1);
    this.name = typeof name === 'string' && name !== '' ? name : work?.name || '<anonymous>';
    this.parent = parent;
    this.options = { ...options, expectFailure: options.expectFailure || parent?.options.expectFailure };
    this.concurrency =
      concurrency === true ? Infinity : concurrency === false ? 1 : (concurrency ?? parent?.concurrency ?? 1);
    this.isSkipped = isSet(options.skip);
    this.isTodo = isSet(options.todo) || parent?.isTodo === true;
    if (!parent) return;
    parent.children.push(this);
    parent.childrenDone ??= Promise.withResolvers();
    if (!options.only) return;
    parent.isSelective = true;
    if (parent.parent && parent.hasStarted) return;
    for (let holder: Test | undefined = parent; holder; holder = holder.parent) holder.holdsOnly = true;
  }

  get fullName(): string {
    return this.parent?.parent ? `${this.parent.fullName} > ${this.name}` : this.name;
  }

  get root(): Test {
    return this.parent?.root ?? this;
  }

  /** Whether its failure fails the file. */
  get counts(): boolean {
    return !this.isTodo && (!this.isSkipped || isNode20('tests'));
  }

  get takesChildren(): boolean {
    return !this.isOver;
  }

  /** Each of a name, options and a function may be left out. */
  add<T extends Test>(
    Kind: new (...values: ConstructorParameters<typeof Test>) => T,
    values: any[],
    overrides?: Options,
  ): T {
    const work = values.slice(0, 3).find(value => typeof value === 'function');
    const options = values.slice(0, 2).find(value => typeof value === 'object');
    const isLate = !this.takesChildren && this.parent;
    const child = new Kind(isLate ? this.root : this, values[0], work, { ...options, ...overrides });
    if (isLate) child.fail(runnerError('test could not be started because its parent finished'));
    return child;
  }

  addHook(name: HookName, work: unknown, options: Options = {}): void {
    const hook = new Hook(name, work, options);
    this.hooks[name].push(hook);
    if (name !== 'before' || !this.hasStarted) return;
    hook.run(this.context).then(() => hook.fault && this.fail(new HookFailure(hook)));
  }

  override faultOf(reason: unknown): Fault {
    return reason instanceof HookFailure ? reason.fault : super.faultOf(reason);
  }

  /** Those around each test are inherited: the outer ones come first before it, and last after it. */
  hooksOf(name: HookName): Hook[] {
    const inherited = name.endsWith('Each') ? (this.parent?.hooksOf(name) ?? []) : [];
    return name === 'afterEach' ? [...this.hooks[name], ...inherited] : [...inherited, ...this.hooks[name]];
  }

  async runHooks(name: HookName, context: object): Promise<void> {
    for (const hook of this.hooksOf(name)) {
      await hook.run(context);
      if (hook.fault) throw new HookFailure(hook);
    }
  }

  /** Runs it now, or when its parent has room. */
  start(): Promise<void> {
    const parent = this.parent!;
    parent.#unfinished.add(this);
    if (!this.root.isHeld && parent.#active < parent.concurrency) return this.#enter();
    return new Promise(resolve => parent.#waiting.push([this, resolve]));
  }

  async #admitWaiting(): Promise<void> {
    while (this.#waiting.length > 0 && this.#active < this.concurrency) {
      const [child, resolve] = this.#waiting.shift()!;
      await child.#enter();
      resolve();
    }
  }

  #enter(): Promise<void> {
    const { parent, options } = this;
    const isPassedOver = parent!.isSelective || parent!.holdsOnly || options.only === false;
    if (isPassedOver && !options.only && !this.holdsOnly && !this.fault) {
      [this.children, this.isSkipped] = [[], true];
      queueMicrotask(() => this.conclude(0));
      return Promise.resolve();
    }
    parent!.#active++;
    const leaveOut = () => (([this.children, this.isSkipped] = [[], true]), this.conclude());
    return supervision.by ? supervision.by.admit(this, () => this.run(), leaveOut) : this.run();
  }

  async run(): Promise<void> {
    const { parent, context, isSkipped } = this;
    this.hasStarted = true;
    if (this.isAborted()) return this.conclude();
    if (this.options.plan) (context as TestContext).plan(this.options.plan);
    const runIfAny = async (owner: Test | undefined, name: HookName) => {
      if (owner?.hooksOf(name).length) await owner.runHooks(name, context);
    };
    let afterEach: Promise<void> | undefined;
    const runAfterEach = () => (afterEach ??= runIfAny(isSkipped ? undefined : parent, 'afterEach'));
    let [limit, dispose]: [Promise<unknown>?, (() => void)?] = [];
    try {
      if (parent?.hooks.before.length) await parent.runHooks('before', parent.context);
      if (parent?.hooksOf('beforeEach').length && !isSkipped) await parent.runHooks('beforeEach', context);
      [limit, dispose] = this.limit();
      await race(this.begin(context), limit);
      // Node 20 waits for no subtest, and cancels those that are unfinished.
      const waits = !parent || this.children.every(child => child.isOver) || !isNode20('tests');
      if (this.childrenDone && waits) await race(this.childrenDone.promise, limit);
      const planMet = this.plan?.check();
      if (planMet) await race(planMet, limit);
      this.hasPassed = true;
      await runAfterEach();
      await runIfAny(this, 'after');
    } catch (reason: any) {
      if (reason?.failureType === 'testTimeoutFailure') this.cancel(reason);
      this.fail(reason);
      for (const cleanUp of [runAfterEach, () => runIfAny(this, 'after')]) {
        try {
          await cleanUp();
        } catch {
          // The first failure stands.
        }
      }
    }
    dispose?.();
    if (!parent) return this.report();
    this.controller.abort();
    this.conclude();
  }

  /** Ends it and all that is unfinished in it, and frees this many places among its parent's running children. */
  conclude(places = 1): void {
    if (this.isOver) return;
    this.#waiting = [];
    for (const child of this.children.filter(child => !child.isOver)) {
      const reason = child.error('test did not finish before its parent and was cancelled');
      child.fault ??= { ...child.faultOf(reason), ...(this.fault && { place: undefined }) };
      child.controller.abort();
      child.conclude();
    }
    const failed = this.children.filter(child => child.fault && child.counts).length;
    if (failed > 0) this.fault ??= { reason: this.error(`${failed} subtest${failed > 1 ? 's' : ''} failed`), text: '' };
    [this.isOver, this.children] = [true, []];
    this.report();
    this.mock?.reset();
    const { parent } = this;
    if (!parent) return;
    parent.#active -= places;
    if (parent.#unfinished.delete(this) && parent.#unfinished.size === 0) {
      parent.hasRunOutOfChildren = true;
      parent.childrenDone!.resolve();
      parent.onceOutOfChildren?.();
    }
    if (!parent.parent && !parent.isOver && parent.children.every(child => child.isOver)) {
      if (supervision.by) supervision.by.afterAll(() => parent.run());
      else parent.run();
    }
    parent.#admitWaiting();
  }

  report(): void {
    if (this.options.expectFailure && !this.isSkipped && !(this instanceof Suite)) this.#invert();
    if (supervision.by) return supervision.by.conclude(this);
    if (this.fault?.place === undefined || !this.counts) return;
    const what = this.parent ? `the ${this instanceof Suite ? 'suite' : 'test'} "${this.fullName}"` : 'the test file';
    reportFailure(this.fault.place, `${what} fails: ${this.fault.text}`, this);
  }

  #invert(): void {
    const [{ expectFailure: given }, { fault }] = [this.options, this];
    this.fault = undefined;
    if (!fault) return this.fail(this.error('test was expected to fail but passed'));
    const isLabelled = typeof given === 'object' && ('label' in given || 'match' in given);
    const expected = isLabelled
      ? given.match
      : typeof given === 'object' || typeof given === 'function'
        ? given
        : undefined;
    try {
      assertions.throws(() => {
        throw fault.reason;
      }, expected);
    } catch {
      this.fault = { ...fault, text: `in another way than expected: ${fault.text}` };
    }
  }
}

export class Suite extends Test {
  override context = new SuiteContext(this);
  #isDescribed = false;
  described = this.#describe();

  override get takesChildren(): boolean {
    return !this.#isDescribed;
  }

  async #describe(): Promise<void> {
    try {
      await this.invoke(this.context);
    } catch (reason) {
      this.fail(reason);
    }
    this.#isDescribed = true;
  }

  override async run(): Promise<void> {
    const { parent, context } = this;
    let after: Promise<void> | undefined;
    let [limit, dispose]: [Promise<unknown>?, (() => void)?] = [];
    try {
      await this.described;
      this.hasStarted = true;
      if (this.isAborted()) return this.conclude();
      if (parent!.hooks.before.length > 0) await parent!.runHooks('before', parent!.context);
      await this.runHooks('before', context);
      if (this.options.timeout == null) this.timeout = Infinity;
      [limit, dispose] = this.limit();
      const children = this.isSkipped || this.fault ? [] : this.children;
      await race(Promise.all(children.map(child => child.start().then())).then(), limit);
      await (after = this.runHooks('after', context));
      this.hasPassed = true;
    } catch (reason) {
      try {
        await (after ?? this.runHooks('after', context));
      } catch {
        // The first failure stands.
      }
      this.fail(reason);
    }
    dispose?.();
    this.conclude();
  }
}

/** A finding is one line. Tests are told apart by their names, and by where they were declared. */
export function reportFailure(place: Place, message: string, test?: Test): void {
  if (supervision.by) return supervision.by.fail(test, message, place);
  raise(
    place,
    message
      .replace('+ actual - expected', '')
      .replace(/\n\+ (.*)\n- /, ' $1, not ')
      .trim()
      .replace(/\s*\n\s*/g, ' '),
    test && `${test.place} ${test.fullName}`,
  );
  process.exitCode = 1;
}
