// The order in which Jest runs hooks and tests, as in `jest-circus`. Only microtasks come between them.

import { Attempt, type Failure, type Work, isThenable, workOf } from './attempt.ts';
import {
  Company,
  afterAllTests,
  finish,
  gate,
  gateOfCleanUp,
  gateOfLoading,
  onUncaught,
  running,
  stray,
} from './cases.ts';
import { JestModules } from './jest-modules.ts';
import { jestObject } from './jest-object.ts';
import { JestPackages } from './jest-packages.ts';
import type { Job } from './job.ts';
import { followTsconfig } from './native.ts';
import { join, readFileSync } from './resolve.ts';
import { Group, type HookName, type Mode, Test } from './tree.ts';
import { AssertionError } from '../assert/assertion-error.ts';
import { AbortError } from '../internal/abort.ts';
import { type Callback, assume, brand, process, refuse } from '../internal/natives.ts';
import { separateRealms } from '../internal/realm.ts';

// A test may replace these.
const { Promise } = globalThis;
const { nextTick } = process;

/** Jest tells its listeners of each step, and waits for them. What a test has left among the microtasks goes on meanwhile. */
const MICROTASKS_OF_A_STEP = 12;

class Circus {
  root = new Group('', undefined, undefined);
  limit: number;
  maxConcurrency = 5;
  hasStarted = false;
  #current = this.root;
  #packages: JestPackages;
  #beforeTest: () => void;

  constructor(packages: JestPackages, limit: number, beforeTest: () => void) {
    [this.#packages, this.limit, this.#beforeTest] = [packages, limit, beforeTest];
  }

  /** The global functions. */
  interface(): Record<string, Callback> {
    const nameOf = (given: any) => (typeof given === 'function' ? given.name : `${given}`);
    const withEach = (declare: Callback, takesDone = true) => {
      const each = (...table: unknown[]) => this.#packages.load('jest-each').bind(declare, takesDone)(...table);
      return Object.assign(declare, { each });
    };
    const requireEarly = (what: string) => {
      if (this.hasStarted) throw new Error(`Cannot add a ${what} after tests have started running.`);
    };
    const describe = (mode: Mode) =>
      withEach((title: unknown, describe: Callback) => {
        requireEarly('describe block');
        const outer = this.#current;
        this.#current = new Group(nameOf(title), outer, mode ?? outer.mode);
        const result = describe();
        if (isThenable(result)) throw new Error('Returning a Promise from "describe" is not supported.');
        if (result !== undefined) throw new Error('A "describe" callback must not return a value.');
        const [name] = Object.entries(this.#current.hooks).find(([, all]) => all.length > 0) ?? [];
        if (name && this.#current.allTests.length === 0)
          throw new Error(`Invalid: ${name}() may not be used in a describe block containing no tests.`);
        this.#current = outer;
      }, false);
    const test = (mode: Mode, members: Partial<Test> = {}): any => {
      const declare = (title: unknown, call: Callback, limit?: number) => {
        requireEarly('test');
        if (typeof call !== 'function') throw new Error('Missing second argument. It must be a callback function.');
        Object.assign(new Test(nameOf(title), this.#current, mode), { work: workOf(call), limit }, members);
      };
      return Object.assign(
        withEach(declare),
        !members.mustFail && { failing: test(mode, { ...members, mustFail: true }) },
      );
    };
    const withModes = (declare: (mode: Mode) => any) =>
      Object.assign(declare(undefined), { only: declare('only'), skip: declare('skip') });
    const hook = (name: HookName) => (call: Callback, limit?: number) => {
      requireEarly('hook');
      if (typeof call !== 'function') throw new Error('Invalid first argument. It must be a callback function.');
      this.#current.hooks[name].push({ ...workOf(call), limit });
    };
    const [it, block] = [withModes(test), withModes(describe)];
    it.concurrent = withModes(mode => test(mode, { isConcurrent: true }));
    it.todo = (title: string, ...rest: unknown[]) => {
      if (rest.length > 0 || typeof title !== 'string') throw new Error('Todo must be called with only a description.');
      new Test(title, this.#current, 'skip');
    };
    const hooks = Object.keys(this.root.hooks).map(name => [name, hook(name as HookName)]);
    return {
      it,
      test: it,
      fit: it.only,
      xit: it.skip,
      xtest: it.skip,
      describe: block,
      fdescribe: block.only,
      xdescribe: block.skip,
      ...Object.fromEntries(hooks),
    };
  }

  /** A block's `only` passes to its tests, unless one of them has its own. */
  focus(): void {
    const tests = this.root.allTests;
    const isFocused = (test: Test) =>
      test.mode === 'only' ||
      (test.parent!.mode === 'only' && !test.parent!.children.some(it => it instanceof Test && it.mode === 'only'));
    const others = tests.some(test => isFocused(test) && !test.isSkipped) ? tests.filter(test => !isFocused(test)) : [];
    others.forEach(test => (test.mode = 'skip'));
  }

  async #call(work: Work, own: number | undefined, kind: 'test' | 'hook', context?: object): Promise<Failure> {
    const limit = own || this.limit;
    if (/Generator/.test(brand(work.call)!)) refuse(`a generator as Jest's ${kind}`);
    for (let count = 0; count < MICROTASKS_OF_A_STEP; count++) await undefined;
    return new Promise(resolve => {
      const attempt = new Attempt(work, resolve);
      attempt.limit(limit, `Exceeded timeout of ${limit} ms for a ${kind}.`);
      let [calls, result]: [number, unknown?] = [0];
      function done(reason?: unknown) {
        if (++calls > 1 && !attempt.isOver) {
          const error = attempt.error('Expected done to be called once, but it was called multiple times.');
          attempt.fail(error);
          throw error;
        }
        Promise.resolve().then(() => {
          if (attempt.isOver && reason) throw reason;
          if (result !== undefined)
            attempt.fail(attempt.error("Test functions cannot both take a 'done' callback and return something."));
          else if (reason) attempt.fail(reason);
          else attempt.pass();
        });
      }
      if (work.call.length > 0) return void (result = attempt.invoke(context, done));
      result = attempt.invoke(context);
      if (kind === 'hook' || result === undefined || isThenable(result)) attempt.follow(result);
      else attempt.fail(attempt.error('test functions can only return Promise or undefined.'));
    });
  }

  async #runTest(test: Test, company: Company): Promise<void> {
    const [own, { expect }, context] = [test.case, this.#packages, {}];
    if (await company.admit(own)) return own.abandon();
    own.start();
    expect.setState({ currentTestName: test.titles.join(' ') });
    const groups = test.isConcurrent ? [] : test.ancestors;
    const hooks = async (name: HookName, groups: Group[]) => {
      for (const hook of groups.flatMap(group => group.hooks[name])) {
        const failure =
          name === 'beforeEach' && own.hasFailed ? undefined : await this.#call(hook, hook.limit, 'hook', context);
        if (failure) own.fail(failure.reason, `in its ${name} hook: `);
      }
    };
    if (!test.isConcurrent) this.#beforeTest();
    await hooks('beforeEach', groups);
    const failure = own.hasFailed ? undefined : await this.#call(test.work!, test.limit, 'test', context);
    if (test.mustFail && !failure) own.failWith('Failing test passed even though it was supposed to fail.');
    else if (failure && !test.mustFail) own.fail(failure.reason);
    await hooks('afterEach', groups.toReversed());
    const unmet = expect.extractExpectedAssertionsErrors().map((it: any) => it.error);
    [...unmet, ...expect.getState().suppressedErrors.splice(0)].forEach(reason => own.fail(reason));
    own.end();
  }

  async run(group: Group): Promise<void> {
    const { beforeAll, afterAll } = group.hooks;
    const isEntered = group.waiting.length > 0;
    if (isEntered && beforeAll.length > 0 && (await gate('the hooks before a suite', beforeAll[0].place)))
      return group.waiting.forEach(test => test.case.abandon());
    for (const hook of isEntered ? beforeAll : []) {
      const failure = await this.#call(hook, hook.limit, 'hook');
      if (failure) group.failAll(failure.reason, 'in a beforeAll hook: ');
    }
    for (const child of group.children) {
      if (child instanceof Group) await this.run(child);
      else if (child.isSkipped) child.case.skip();
      else if (!child.case.isOver) await this.#runFrom(child);
    }
    if (!isEntered || afterAll.length === 0 || (await gateOfCleanUp(afterAll[0].place))) return;
    for (const hook of afterAll) {
      const failure = await this.#call(hook, hook.limit, 'hook');
      if (failure) stray(failure.reason, 'in an afterAll hook: ', hook.place);
    }
  }

  /** A block's concurrent tests all run with the first of them. */
  async #runFrom(first: Test): Promise<void> {
    const tests = first.isConcurrent
      ? first.parent!.waiting.filter(test => test.isConcurrent && test.parent === first.parent)
      : [first];
    if (first.isConcurrent && this.#packages.major < 30)
      assume('Concurrent tests run as in Jest 30: beside those of their own block, and no others.');
    const company = new Company(tests.length);
    const runNext = async (): Promise<void> => {
      for (let test; (test = tests.shift());) await this.#runTest(test, company);
    };
    await Promise.all(tests.slice(0, this.maxConcurrency).map(runNext));
  }
}

const PRINTING = 'log info debug warn error table dir dirxml count timeEnd timeLog'.split(' ');

/** Jest fails the run if the program prints once its environment is torn down. */
function watchConsole(modules: JestModules): void {
  for (const name of PRINTING) {
    const print = (console as any)[name];
    (console as any)[name] = (...values: unknown[]) =>
      modules.isTornDown ? stray(new Error('Cannot log after tests are done.'), '') : print.apply(console, values);
  }
}

export async function runJest(job: Job): Promise<void> {
  const { options, file } = job;
  const packages = new JestPackages(job);
  const { expect, mocker } = packages;
  const modules = Object.assign(new JestModules(options, job.hasDom === true, mocker), { main: file });
  const circus = new Circus(packages, Number(options.testTimeout ?? 5000), () => {
    if (options.resetModules) modules.reset();
    if (options.clearMocks) mocker.clearAllMocks();
    if (options.resetMocks) mocker.resetAllMocks();
    if (options.restoreMocks) mocker.restoreAllMocks();
  });
  const { jest, loadTimers } = jestObject(
    packages,
    modules,
    options,
    limit => circus.hasStarted || (circus.limit = limit),
  );
  const globals = Object.assign(modules.globals, circus.interface(), { expect, jest });
  const from = join(options.rootDir, 'package.json');
  const load = (request: string) => modules.requireActual(from, request);
  followTsconfig(options.rootDir);
  expect.setState({ testPath: file });
  separateRealms([AssertionError, AbortError, ...(job.hasDom ? [] : [DOMException])]);
  watchConsole(modules);

  // What is loaded here is not loaded again in each run of a test.
  const text = readFileSync(file, 'utf8');
  if (/Snapshot/.test(text)) void packages.snapshots;
  if (/FakeTimers/.test(text)) loadTimers();
  await gateOfLoading();

  Object.assign(globalThis, options.globals, { jest });
  job.setup.forEach(load);
  if (options.injectGlobals !== false) Object.assign(globalThis, globals);
  if (options.fakeTimers?.enableGlobally || /^(fake|modern|legacy)$/.test(options.timers)) jest.useFakeTimers();
  options.snapshotSerializers?.toReversed().forEach((request: string) => expect.addSnapshotSerializer(load(request)));
  for (const request of options.setupFilesAfterEnv ?? []) load(request);
  load(file);

  if (circus.root.allTests.length === 0) throw new Error('Your test suite must contain at least one test.');
  circus.focus();
  circus.maxConcurrency = Number(options.maxConcurrency ?? circus.maxConcurrency);
  circus.hasStarted = true;
  onUncaught((reason, prefix) =>
    running.size === 1 ? running.forEach(test => test.fail(reason, prefix)) : stray(reason, prefix),
  );
  await circus.run(circus.root);
  // jsdom clears its timers when its window is closed. Node's run on.
  if (job.hasDom || options.forceExit) finish();
  else afterAllTests(() => nextTick(() => ((modules.isTornDown = true), mocker.restoreAllMocks())));
}
