// Vitest. The project's own `@vitest/runner` collects and runs the tests, and this is the runner object that it is given.

import { Case, Company, finish, gate, gateOfCleanUp, gateOfLoading, onUncaught, stray } from './cases.ts';
import { nextStep } from './gates.ts';
import type { Job } from './job.ts';
import { join, majorVersion } from './resolve.ts';
import { configOf, loadPart, startWorker, tameRunner, timeouts } from './vitest-worker.ts';
import { type Callback, type Place, clearAlarm, here, process, refuse } from '../internal/natives.ts';

const { Promise } = globalThis;

const GLOBALS =
  `suite test describe it chai expect assert expectTypeOf assertType vitest vi beforeAll afterAll beforeEach afterEach
  onTestFinished onTestFailed aroundEach aroundAll`.split(/\s+/);

/** Of the loop. A message to the main process and its answer take at least so many. */
const ROUNDS_OF_A_REPORT = 4;

/** One of Vitest's tests or suites. */
type Task = any;

const isFile = (task: Task) => 'filepath' in task;
const parentOf = (task: Task): Task => task.suite ?? task.file;
/** Vitest 1 has a suite without a name around a file's. */
const isRoot = (task: Task) => !task || isFile(task) || (task.type === 'suite' && !task.name && !task.suite);
const titlesOf = (task: Task): string[] => (isRoot(task) ? [] : [...titlesOf(task.suite), task.name]);
const testsOf = (task: Task): Task[] => (task.tasks ? task.tasks.flatMap(testsOf) : [task]);
const isToRun = (task: Task) => task.mode === 'run' || task.mode === 'queued';

/** Tells of each test, and pauses before it. */
class Watch {
  places = new WeakMap<Task, Place>();
  #cases = new Map<Task, Case>();
  #open = new Set<Task>();
  #companies = new Map<Task, Company>();
  /** The tests that were to run when the file had been collected. */
  #wanted = new Set<Task>();
  #hooksOf: Callback;

  constructor(hooksOf: Callback) {
    this.#hooksOf = hooksOf;
  }

  #caseOf(test: Task): Case {
    if (!this.#cases.has(test)) this.#cases.set(test, new Case(titlesOf(test), this.places.get(test) ?? 0));
    return this.#cases.get(test)!;
  }

  /** The runner has no hook for the end of a test that skips itself, so each of its calls looks. */
  settle(ended?: Task): void {
    for (const test of this.#open) {
      if (test !== ended && isToRun(test)) continue;
      const own = this.#caseOf(test);
      this.#open.delete(test);
      if (test.result?.state === 'fail') own.fail(test.result.errors[0]);
      if (isToRun(test)) own.end();
      else own.skip();
    }
    if (this.#open.size > 0 || !ended) return;
    timeouts.forEach(ring => clearAlarm(ring));
    timeouts.clear();
  }

  /** The outermost tasks that run side by side with it, or else itself alone. */
  #groupOf(task: Task): Task[] | undefined {
    if (isFile(task)) return;
    const siblings: Task[] = parentOf(task).tasks;
    const index = siblings.indexOf(task);
    const start = siblings.findLastIndex((other, at) => at < index && !other.concurrent) + 1;
    const end = siblings.findIndex((other, at) => at > index && !other.concurrent);
    return (
      this.#groupOf(parentOf(task)) ?? (task.concurrent ? siblings.slice(start, end < 0 ? undefined : end) : undefined)
    );
  }

  async beforeTest(test: Task): Promise<void> {
    this.settle();
    const own = this.#caseOf(test);
    if (!isToRun(test)) return own.skip();
    const group = this.#groupOf(test) ?? [test];
    if (!this.#companies.has(group[0]))
      this.#companies.set(group[0], new Company(group.flatMap(testsOf).filter(isToRun).length));
    if (await this.#companies.get(group[0])!.admit(own)) {
      test.mode = 'skip';
      return own.abandon();
    }
    own.start();
    // A retry would hide what is looked for.
    test.retry = 0;
    if (test.result?.state === 'fail') return (own.fail(test.result.errors[0]), own.end());
    this.#open.add(test);
  }

  async beforeSuite(suite: Task): Promise<void> {
    this.settle();
    if (isFile(suite))
      testsOf(suite)
        .filter(isToRun)
        .forEach(test => this.#wanted.add(test));
    if (suite.result?.state === 'fail') throw suite.result.errors[0];
    const tests = testsOf(suite);
    if (!isToRun(suite)) return tests.forEach(test => this.#caseOf(test).skip());
    if (this.#groupOf(suite)) return;
    const [hooks, place] = [this.#hooksOf(suite), this.places.get(tests[0]) ?? 0];
    const gated =
      (hook: Callback) =>
      async (...values: unknown[]) =>
        (await gateOfCleanUp(place)) ? undefined : hook(...values);
    hooks.afterAll = hooks.afterAll.map((hook: Callback) =>
      Object.assign(gated(hook), hook, { toString: () => `${hook}` }),
    );
    if (hooks.beforeAll.length === 0 || !(await gate('the hooks before a suite', place))) return;
    tests.forEach(test => (isToRun(test) ? this.#caseOf(test).abandon() : this.#caseOf(test).skip()));
    suite.mode = 'skip';
  }

  afterSuite(suite: Task): void {
    this.settle();
    const [error] = suite.result?.errors ?? [];
    const unrun = testsOf(suite).filter(test => !this.#caseOf(test).isOver);
    for (const test of unrun) {
      const own = this.#caseOf(test);
      if (error && this.#wanted.has(test)) {
        own.fail(error, 'in a beforeAll hook: ');
        own.end();
      } else own.skip();
    }
    if (error && unrun.length === 0) stray(error, 'in a suite: ');
  }
}

/** Has `own` called before a method of the runner, which may have none. */
function before(runner: any, name: string, own: Callback): void {
  const original = runner[name];
  runner[name] = async (...values: unknown[]) => (await own(...values), original?.apply(runner, values));
}

function define(replacements: Record<string, unknown>): void {
  for (const [name, code] of Object.entries(replacements).filter(([name]) => name !== 'import.meta.vitest')) {
    const value = typeof code === 'string' ? new Function(`return (${code});`)() : code;
    const [, variable] = name.match(/^(?:process|import\.meta)\.env\.(\w+)$/) ?? [];
    if (variable) process.env[variable] = value;
    else if (/^(global(This)?\.)?[\w$]+$/.test(name)) Object.assign(globalThis, { [name.replace(/.*\./, '')]: value });
    else refuse(`\`${name}\` in Vite's \`define\``);
  }
}

export async function runVitest(job: Job): Promise<void> {
  const { root, options } = job;
  const major = majorVersion(root, [], 'vitest') ?? refuse('running tests of Vitest, which is not installed,');
  if (major < 1 || major > 4) refuse(`Vitest ${major}`);
  tameRunner(major);
  const config = configOf(job, major);
  const modules = await startWorker(job, config);
  const [vitest, core] = [await loadPart(root, 'vitest'), await loadPart(root, '@vitest/runner')];
  const runner = new (vitest.TestRunner ?? (await loadPart(root, 'vitest/runners')).VitestTestRunner)(config);
  const load = async (request: string) => (await modules.load(join(root, 'package.json'), request))[0];

  const watch = new Watch(core.getHooks);
  const { extendTaskContext, onAfterRunSuite } = runner;
  Object.assign(runner, {
    importFile: async (file: string) => void (await load(file)),
    trace: (...values: any[]) => values.at(-1)(),
    getImportDurations: () => ({}),
    onTestAnnotate: async (_: Task, annotation: unknown) => annotation,
    extendTaskContext: (context: any) => (
      watch.places.set(context.task, here()),
      extendTaskContext.call(runner, context)
    ),
    // That of a file would write its snapshots.
    onAfterRunSuite: (suite: Task) => (watch.afterSuite(suite), isFile(suite) || onAfterRunSuite.call(runner, suite)),
  });
  before(runner, 'onBeforeRunSuite', suite => watch.beforeSuite(suite));
  before(runner, 'onBeforeRunTask', test => watch.beforeTest(test));
  before(runner, 'onAfterRunTask', test => watch.settle(test));

  await gateOfLoading();
  if (options.globals)
    Object.assign(
      globalThis,
      Object.fromEntries(GLOBALS.filter(name => name in vitest).map(name => [name, vitest[name]])),
    );
  Object.assign(vitest.chai.config, options.chaiConfig);
  define(options.define);
  for (const request of options.snapshotSerializers ?? [])
    vitest.expect.addSnapshotSerializer((await load(request)).default);
  onUncaught((reason, prefix, event) => {
    // From Vitest 2 on, an error is left to a listener of the program's own.
    const isHandled = major > 1 && process.listenerCount(event) > 1;
    if (!isHandled && !options.dangerouslyIgnoreUnhandledErrors) stray(reason, prefix);
  });
  await core.startTests([job.file], runner);
  // The worker reports to the main process before it ends.
  for (let round = 0; round < ROUNDS_OF_A_REPORT; round++) await new Promise<void>(resolve => nextStep(resolve));
  finish();
}
