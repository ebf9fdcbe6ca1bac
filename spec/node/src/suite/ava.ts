// The order in which AVA runs hooks and tests, as in its `runner.js`: the serial tests, and then all others side by side.

import { Attempt, type Failure, type Work, isThenable, workOf } from './attempt.ts';
import { assertionsOf, comparison } from './ava-assertions.ts';
import type { Options } from './ava-config.ts';
import { packageOfAva, readSnapshots } from './ava-snapshots.ts';
import { Case, Company, afterAllTests, finish, gate, gateOfCleanUp, gateOfLoading, stray } from './cases.ts';
import { importNatively } from './commonjs.ts';
import { nextStep, stop, tell } from './gates.ts';
import type { Job } from './job.ts';
import { provided, setUp } from './native.ts';
import { majorVersion } from './resolve.ts';
import { type Callback, clearAlarm, process, refuse, setAlarm } from '../internal/natives.ts';
import { url } from '../url/url.ts';

const { Promise } = globalThis;

interface Task extends Work {
  title: string;
  values: unknown[];
  /** The words of the chain that has declared it, such as `serial` and `afterEach`. */
  words: string[];
}

const HOOKS = ['before', 'after', 'beforeEach', 'afterEach'];
const WORDS = [...HOOKS, 'always', 'serial', 'failing', 'only', 'skip', 'todo'];
const tasks: Task[] = [];
let options: Options;
let hasStarted = false;
let onFirstTask: (() => void) | undefined;
/** AVA's own timeout starts anew with each result. These do that for the tests and hooks that run under it. */
const idleLimits = new Set<() => void>();
let matchesSnapshot: ReturnType<typeof readSnapshots>;

const is = (word: string) => (task: Task) => task.words.includes(word);
const isTest = (task: Task) => !HOOKS.some(word => is(word)(task));
const hooksOf = (name: string, isAlways = false) =>
  tasks.filter(task => is(name)(task) && is('always')(task) === isAlways && !is('skip')(task));

function declare(words: string[], ...given: any[]): void {
  const own = typeof given[0] === 'string' ? given.shift() : undefined;
  const [macro, ...values] = given;
  const title = (macro?.title ? macro.title(own, ...values) : own)?.trim().replace(/\s+/g, ' ');
  const task = { ...workOf(macro?.exec ?? macro), title, values, words };
  if (hasStarted) throw new Error('All tests and hooks must be declared synchronously in your test file.');
  if (words.includes('todo') && macro) throw new TypeError('`todo` tests are not allowed to have an implementation.');
  if (Array.isArray(macro)) refuse("an array of AVA's macros");
  if (isTest(task) && !title) throw new TypeError('Tests must have a title');
  if (isTest(task) && tasks.some(other => isTest(other) && other.title === title))
    throw new Error(`Duplicate test title: ${title}`);
  if (typeof task.call !== 'function' && !words.includes('todo')) throw new TypeError('Expected an implementation.');
  tasks.push(task);
  onFirstTask?.();
}

function chain(words: string[]): Callback {
  const longer = (word: string) => [word, { get: () => chain([...words, word]) }];
  const conditional = (isSkipped: boolean) => chain(isSkipped ? [...words, 'skip'] : words);
  const extras = {
    macro: (it: unknown) => (typeof it === 'function' ? { exec: it } : it),
    skipIf: conditional,
    runIf: (it: unknown) => conditional(!it),
  };
  const own = Object.assign((...values: unknown[]) => declare(words, ...values), extras);
  return Object.defineProperties(own, Object.fromEntries(WORDS.map(longer)));
}

const copyOf = (context: unknown) => ({
  context:
    typeof context === 'object' && context
      ? Object.assign(Object.create(Object.getPrototypeOf(context)), context)
      : context,
});

/** Runs a test or a hook, with its `t`. */
async function execute(
  task: Task,
  shared: { context: unknown },
  about: { title: string; passed?: boolean },
  snapshots = { title: task.title, taken: 0 },
): Promise<Failure> {
  const [teardowns, awaited]: [Callback[], Set<unknown>] = [[], new Set()];
  const { promise, resolve } = Promise.withResolvers<Failure>();
  const attempt = new Attempt(task, resolve);
  let [count, tries, planned, failure]: [number, number, number?, Failure?] = [0, 0];
  let [isTearingDown, renewLimit]: [boolean, (() => void)?] = [false];
  const fail = (reason: unknown) => (failure ??= { reason });
  const assertions = assertionsOf({
    count() {
      count++;
      renewLimit?.();
      if (isTearingDown) fail(attempt.error('Assertion passed, but test has already finished'));
    },
    fail,
    skipSnapshot: () => void snapshots.taken++,
    mismatchOfSnapshot: value =>
      isTest(task)
        ? !matchesSnapshot(snapshots.title, snapshots.taken++, value) && 'Did not match snapshot'
        : '`t.snapshot()` can only be used in tests',
    waitFor(assertion) {
      awaited.add(assertion);
      assertion.catch(() => {}).then(() => awaited.delete(assertion));
    },
  });
  const idleLimit = () => attempt.limit(options.timeout ?? Infinity, 'Timed out while running tests');
  /** It starts anew with each assertion. */
  function limit(milliseconds: number, message = 'Test timeout exceeded') {
    idleLimits.delete(idleLimit);
    (renewLimit = () => attempt.limit(milliseconds, message))();
  }
  function usualLimit() {
    renewLimit = undefined;
    idleLimits.add(idleLimit);
    idleLimit();
  }
  const open = new Set<object>();
  async function tryOut(...given: any[]) {
    const title = `${about.title} ─ ${typeof given[0] === 'string' ? given.shift() : `attempt ${++tries}`}`;
    const [macro, ...values] = given;
    const inner = { ...workOf(macro?.exec ?? macro), title, values, words: [] };
    open.add(inner);
    const own = { ...snapshots };
    const failure = await execute(inner, copyOf(shared.context), inner, own);
    function commit() {
      if (!open.delete(inner)) return;
      count++;
      snapshots.taken = Math.max(snapshots.taken, own.taken);
      if (failure) throw (fail(failure.reason), failure.reason);
    }
    const errors = failure ? [failure.reason] : [];
    return { title, passed: !failure, errors, logs: [], commit, discard: () => void open.delete(inner) };
  }
  const members = {
    try: tryOut,
    ...assertions,
    title: about.title,
    log() {},
    plan: (count: number) => void (planned = count),
    teardown: (teardown: Callback) => void teardowns.unshift(teardown),
    timeout: Object.assign(limit, { clear: usualLimit }),
  };
  const execution = Object.defineProperties(members, {
    context: { get: () => shared.context, set: value => (shared.context = value) },
    passed: { get: () => about.passed ?? !failure },
  });
  usualLimit();
  const result: any = attempt.invoke(undefined, execution, ...task.values);
  if (typeof result?.subscribe === 'function' && !isThenable(result))
    result.subscribe({ error: (it: unknown) => attempt.fail(it), complete: () => attempt.pass() });
  else attempt.follow(result);
  const outcome = await promise;
  failure ??= outcome;
  idleLimits.delete(idleLimit);
  idleLimits.forEach(renew => renew());

  const lacksAssertions = count === 0 && planned === undefined && isTest(task) && options.failWithoutAssertions;
  const wrong =
    (open.size > 0 && 'Test finished, but not all attempts were committed or discarded') ||
    (awaited.size > 0 && 'Test finished, but an assertion is still pending') ||
    (planned !== undefined && planned !== count && `Planned for ${planned} assertions, but got ${count}.`) ||
    (lacksAssertions && 'Test finished without running any assertions');
  if (wrong) failure ??= { reason: attempt.error(wrong) };
  for (const teardown of teardowns) {
    isTearingDown = true;
    await (async () => teardown())().catch(fail);
  }
  if (!is('failing')(task)) return failure;
  return failure ? undefined : { reason: attempt.error('Test was expected to fail, but succeeded') };
}

/** They run side by side, but a serial one runs by itself. */
async function runHooks(
  hooks: Task[],
  shared: { context: unknown },
  about: { title: string; passed?: boolean },
): Promise<Failure> {
  let started: Promise<Failure>[] = [];
  const firstFailure = async () => (await Promise.all(started)).find(Boolean);
  for (const [index, hook] of hooks.entries()) {
    const waits = index > 0 && (options.serial || is('serial')(hook) || is('serial')(hooks[index - 1]));
    if (waits && (await firstFailure()) && !is('always')(hook)) break;
    started = [...started, execute(hook, shared, about)];
  }
  return firstFailure();
}

/** AVA forgives a rejection that is handled late. These count once no test is left to handle them. */
const rejections = new Map<unknown, unknown>();
let [running, isOver] = [0, false];

function reportRejections(): void {
  if (running > 0 || isOver) return;
  rejections.forEach(reason => stray(reason, 'unhandled rejection: '));
  rejections.clear();
}

async function runTest(task: Task, own: Case, company: Company, context: unknown): Promise<void> {
  if (await company.admit(own)) return own.abandon();
  own.start();
  running++;
  const shared = copyOf(context);
  const note = (failure: Failure, prefix = '') => failure && own.fail(failure.reason, prefix);
  const around = async (name: string, isAlways?: boolean) => {
    const about = { title: `${name} hook for ${task.title}`, passed: !own.hasFailed };
    note(await runHooks(hooksOf(name, isAlways), shared, about), `in its ${name} hook: `);
  };
  await around('beforeEach');
  if (!own.hasFailed) note(await execute(task, shared, task));
  if (!own.hasFailed) await around('afterEach');
  await around('afterEach', true);
  // Node tells of a late handler only once the microtasks have run.
  if (rejections.size > 0) await new Promise<void>(resolve => nextStep(resolve));
  running--;
  reportRejections();
  own.end();
}

/** AVA waits for the first for as long as anything is pending. */
function firstTask(): Promise<void> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error('No tests found'));
    setAlarm(giveUp, options.timeout ?? Infinity, false);
    onFirstTask = () => (clearAlarm(giveUp), resolve());
  });
}

async function runAll(): Promise<void> {
  hasStarted = true;
  const tests = tasks.filter(isTest);
  const cases = new Map(tests.map(task => [task, new Case([task.title], task.place)]));
  const isRun = (task: Task) => !is('skip')(task) && !is('todo')(task) && (is('only')(task) || !tests.some(is('only')));
  tests.filter(task => !isRun(task)).forEach(task => cases.get(task)!.skip());
  const [shared, before, all] = [{ context: {} }, hooksOf('before'), [...cases.values()]];
  if (!tests.some(isRun)) return;

  if (before.length > 0 && (await gate('the hooks before the tests', before[0].place)))
    return all.forEach(own => own.abandon());
  const failure = await runHooks(before, shared, { title: 'before hook' });
  for (const own of failure ? all.filter(own => !own.isOver) : []) {
    own.fail(failure!.reason, 'in a before hook: ');
    own.end();
  }
  const isSerial = (task: Task) => options.serial || is('serial')(task);
  const [serial, others] = [true, false].map(wanted =>
    tests.filter(task => !failure && isRun(task) && isSerial(task) === wanted),
  );
  for (const task of serial) await runTest(task, cases.get(task)!, new Company(1), shared.context);
  const company = new Company(others.length);
  await Promise.all(others.map(task => runTest(task, cases.get(task)!, company, shared.context)));

  for (const hooks of [all.some(own => own.hasFailed) ? [] : hooksOf('after'), hooksOf('after', true)]) {
    if (hooks.length === 0 || (await gateOfCleanUp(hooks[0].place))) continue;
    const failure = await runHooks(hooks, shared, { title: 'after hook' });
    if (failure) stray(failure.reason, 'in an after hook: ');
  }
}

export async function runAva(job: Job<Options>): Promise<void> {
  options = job.options;
  const test = Object.assign(chain([]), { meta: { file: url.pathToFileURL(job.file).href } });
  provided.ava = Object.defineProperty(test, 'default', { value: test });
  const concordance = packageOfAva(job.root, 'concordance');
  if (concordance) comparison.isEqual = (actual, expected) => concordance.compare(actual, expected).pass;
  matchesSnapshot = readSnapshots(job);
  await gateOfLoading();
  await setUp(job);
  await importNatively(job.file);
  if (tasks.length === 0) await firstTask();
  process.on('uncaughtException', reason => stray(reason, 'uncaught '));
  process.on('unhandledRejection', (reason, promise) => (rejections.set(promise, reason), reportRejections()));
  process.on('rejectionHandled', promise => rejections.delete(promise));
  await runAll();
  // Only then does Node tell of what the last test has rejected.
  await new Promise<void>(resolve => nextStep(resolve));
  // From AVA 6 on the process goes on until it ends by itself, and only an exception counts there.
  if ((majorVersion(job.root, [], 'ava') ?? 6) < 6) return finish();
  isOver = true;
  const giveUp = () => (stray(new Error('Failed to exit: something is still pending after the last test'), ''), stop());
  afterAllTests(() => {
    if (!Number.isFinite(options.timeout)) return;
    tell('must-end', '', 0);
    setAlarm(giveUp, options.timeout!, true);
  });
}
