// The order in which Mocha runs hooks and tests, as in its `runner.js` and `runnable.js`.
//
// It goes from one function to the next in the callback that ends the first, and takes an immediate before each suite's
// hooks, even if there are none. So the steps are a generator, and no promise comes between them.

import { Attempt, type Failure, type Work, isThenable } from './attempt.ts';
import { type Case, afterAllTests, finish, gateOfLoading, pauseAt, pauseBefore, stray } from './cases.ts';
import { importNatively } from './commonjs.ts';
import { nextStep } from './gates.ts';
import { type Job, listOf } from './job.ts';
import type { Options } from './mocha-config.ts';
import {
  type Hook,
  MochaTest,
  OF_TDD,
  Pending,
  type Runnable,
  Suite,
  interfaceOf,
  limitOf,
  timeoutMessage,
} from './mocha-interface.ts';
import { provided, setUp } from './native.ts';
import type { HookName } from './tree.ts';
import { lacks, process } from '../internal/natives.ts';

/** Each yields a function that calls back when the step is over. */
type Steps<T = void> = Generator<(next: (value?: any) => void) => void, T, any>;

/** The function that runs or has last run, and the test that it is for. */
let latest: { attempt: Attempt; test?: Case } | undefined;

function drive(steps: Steps, value?: unknown): void {
  for (;;) {
    const step = steps.next(value);
    if (step.done) return;
    let state: 'calling' | 'answered' | 'waiting' = 'calling';
    step.value(answer => (state === 'waiting' ? drive(steps, answer) : ([state, value] = ['answered', answer])));
    if (state === 'calling') return void (state = 'waiting');
  }
}

function* call(work: Work, limit: number, own: Runnable, context: Suite['ctx'], test?: Case): Steps<Failure> {
  // What follows `done()` in a synchronous function runs before the next step, which takes an immediate or a gate.
  return yield next => {
    const attempt = (own.attempt = Object.assign(new Attempt(work, next), { isPunctual: true }));
    [latest, context.test] = [{ attempt, test }, own];
    attempt.limit(limit, timeoutMessage(limit));
    if (work.call.length === 0) return attempt.follow(attempt.invoke(context));
    let [isDone, result]: [boolean, unknown?] = [false];
    result = attempt.invoke(context, (error: unknown) => {
      if (isDone) return blame(error ?? attempt.error('done() called multiple times'), '', test);
      isDone = true;
      if (error)
        attempt.fail(error instanceof Error ? error : attempt.error(`done() invoked with non-Error: ${error}`));
      else if (isThenable(result)) attempt.fail(attempt.error('Resolution method is overspecified'));
      else attempt.pass();
    });
  };
}

function blame(reason: unknown, prefix: string, test?: Case): void {
  if (test) test.fail(reason, prefix);
  else stray(reason, prefix);
}

/** Stops at the first that fails. */
function* runHooks(suite: Suite, name: HookName, test?: MochaTest): Steps<Failure> {
  yield nextStep;
  for (const hook of suite.hooks[name] as Hook[]) {
    suite.ctx.currentTest = (test ?? (suite.allTests.at(name === 'afterAll' ? -1 : 0) as MochaTest))?.runnable;
    const failure = yield* call(hook, hook.limit!, hook.runnable, suite.ctx, test?.case);
    delete suite.ctx.currentTest;
    if (failure) return failure;
  }
}

function* runTest(test: MochaTest): Steps {
  if (yield next => pauseBefore('the test', test.place, next)) return test.case.abandon();
  test.case.start();
  const [entered, suites]: Suite[][] = [[], test.ancestors as Suite[]];
  let [failure, prefix]: [Failure, string] = [undefined, 'in a "before each" hook: '];
  for (const suite of suites) {
    entered.unshift(suite);
    if ((failure = yield* runHooks(suite, 'beforeEach', test))) break;
  }
  if (!failure)
    [failure, prefix] = [yield* call(test.work!, test.limit!, test.runnable, suites.at(-1)!.ctx, test.case), ''];
  const isSkipped = failure?.reason instanceof Pending;
  if (failure && !isSkipped) test.case.fail(failure.reason, prefix);
  Object.assign(test.runnable, { state: isSkipped ? 'pending' : failure ? 'failed' : 'passed', err: failure?.reason });
  for (const suite of entered) {
    const failure = yield* runHooks(suite, 'afterEach', test);
    if (failure && !(failure.reason instanceof Pending)) test.case.fail(failure.reason, 'in an "after each" hook: ');
  }
  if (isSkipped) test.case.skip();
  else test.case.end();
}

function* runSuite(suite: Suite): Steps {
  const isEntered = suite.waiting.length > 0;
  if (isEntered && suite.hooks.beforeAll.length > 0) {
    if (yield next => pauseBefore('the hooks before a suite', suite.hooks.beforeAll[0].place, next))
      return suite.waiting.forEach(test => test.case.abandon());
    const failure = yield* runHooks(suite, 'beforeAll');
    if (failure?.reason instanceof Pending) suite.mode = 'skip';
    else if (failure) suite.failAll(failure.reason, 'in a "before all" hook: ');
  }
  for (const test of suite.children.filter(child => child instanceof MochaTest)) {
    if (test.isSkipped) test.case.skip();
    else if (!test.case.isOver) yield* runTest(test);
  }
  for (const inner of suite.children.filter(child => child instanceof Suite)) yield* runSuite(inner);
  if (!isEntered || suite.hooks.afterAll.length === 0) return;
  if (yield next => pauseAt('step', 'the hooks after a suite', suite.hooks.afterAll[0].place, next)) return;
  const failure = yield* runHooks(suite, 'afterAll');
  if (failure && !(failure.reason instanceof Pending)) stray(failure.reason, 'in an "after all" hook: ');
}

const hasOnly = (suite: Suite): boolean =>
  suite.children.some(child => child.mode === 'only' || (child instanceof Suite && hasOnly(child)));

/** A suite's own exclusive tests shut out all else in it. */
function keepOnly(suite: Suite): void {
  const hasOwn = suite.children.some(child => child instanceof MochaTest && child.mode === 'only');
  for (const child of suite.children) {
    if (child instanceof Suite && !hasOwn && hasOnly(child)) keepOnly(child);
    else if (child.mode !== 'only' || (hasOwn && child instanceof Suite)) child.mode = 'skip';
  }
}

function keepMatching(root: Suite, { grep, fgrep, invert }: Options): void {
  const [, source, flags] = grep?.match(/^\/(.*)\/([gimy]*)$/) ?? [undefined, grep];
  const matches = (name: string) =>
    fgrep === undefined ? new RegExp(source!, flags).test(name) : name.includes(fgrep);
  if (grep ?? fgrep)
    for (const test of root.allTests) if (matches(test.titles.join(' ')) === invert) test.mode = 'skip';
}

/** Mocha only tells the other listeners of a rejection once more. */
function passOn(reason: unknown, promise: unknown): void {
  process.off('unhandledRejection', passOn);
  try {
    process.emit('unhandledRejection', reason, promise);
  } finally {
    process.on('unhandledRejection', passOn);
  }
}

const mocha = lacks({}, 'mocha.', 'Mocha Runner Runnable Suite Test Hook Context reporters interfaces utils run');

export async function runMocha(job: Job<Options>): Promise<void> {
  const root = Object.assign(new Suite('', undefined, undefined), { limit: limitOf(job.options.timeout) });
  const functions = interfaceOf(root, job.file);
  provided.mocha = Object.assign(mocha, functions);
  await gateOfLoading();

  for (const [plugin] of await setUp(job)) {
    const hooks = typeof plugin?.mochaHooks === 'function' ? await plugin.mochaHooks() : plugin?.mochaHooks;
    for (const name of Object.keys(root.hooks) as HookName[])
      listOf(hooks?.[name]).forEach(hook => root.addHook(name, hook));
    for (const prepare of listOf(plugin?.mochaGlobalSetup)) await prepare.call({});
  }
  const isOfInterface = ([name]: [string, unknown]) => OF_TDD.includes(name) === (job.options.ui === 'tdd');
  Object.assign(globalThis, Object.fromEntries(Object.entries(functions).filter(isOfInterface)));
  for (const file of [...job.options.files, job.file]) await importNatively(file);

  if (hasOnly(root)) keepOnly(root);
  keepMatching(root, job.options);
  process.on('unhandledRejection', passOn);
  process.on('uncaughtException', reason => {
    if (reason instanceof Pending) return latest?.attempt.fail(reason);
    if (!latest || latest.attempt.isOver) return blame(reason, 'uncaught ', latest?.test);
    latest.attempt.fail(reason);
  });
  drive(
    (function* () {
      yield* runSuite(root);
      latest = undefined;
      if (job.options.exits) return finish();
      // Mocha has the last word on the status.
      process.on('exit', () => (process.exitCode = 0));
      afterAllTests();
    })(),
  );
}
