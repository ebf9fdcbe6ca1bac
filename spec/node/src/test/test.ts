// `node:test`: its functions, its start, and what it does with the process's errors and end.
// https://nodejs.org/api/test.html

import '../events/emitter.ts';
import { MockTracker } from './mock.ts';
import {
  type Callback,
  at,
  clearTimeout,
  context,
  isNode20,
  lacks,
  placeOf,
  process,
  setTimeout,
  shortestDelay,
  summary,
} from '../internal/natives.ts';
import { CURRENT, Hook, type HookName, type Options, type Runnable, supervision } from './test-runnable.ts';
import { Suite, Test, reportFailure } from './test-tree.ts';

/** How many microtasks Node 26 takes to set up its reporter. */
const START_UP = 4;

let root: Test | undefined;
let startingUp: Promise<void> | undefined;
/** Resolves when the suites that were declared at first have been described. */
let allDescribed: PromiseWithResolvers<void>;
let descriptions: Promise<void>[] | undefined;

function current(): Runnable | undefined {
  return context()?.get(CURRENT) as Runnable | undefined;
}

function currentTest(): Test {
  const running = current();
  return running instanceof Test ? running : (root ??= createRoot());
}

function createRoot(): Test {
  startingUp = Promise.resolve();
  for (let count = 0; count < START_UP; count++) startingUp = startingUp.then();
  allDescribed = Promise.withResolvers();
  process.on('uncaughtException', blame);
  process.on('unhandledRejection', blame);
  process.on('beforeExit', finish);
  return Object.assign(new Test(undefined, '<root>', undefined, {}), { hasStarted: true, isHeld: true });
}

/** An error that nothing caught fails the test whose work it came from, and the others go on. */
function blame(reason: unknown): void {
  if (startingUp && root!.children.length > 0) throw reason;
  const source = current();
  if (source instanceof Test && !source.isOver) {
    source.fail(reason);
    return source.controller.abort();
  }
  const origin =
    source instanceof Test
      ? `the test "${source.fullName}" fails after it has ended`
      : `the test file fails ${source instanceof Hook ? `in work of its ${source.name} hook` : 'outside any test'}`;
  const test = source instanceof Test ? source : undefined;
  reportFailure(placeOf(reason) ?? (source ?? root!).place, `${origin}: ${summary(reason)}`, test);
}

function innermostRunning(test: Test): Test[] {
  const unfinished = test.children.filter(child => !child.isOver);
  const started = unfinished.filter(child => child.hasStarted).flatMap(innermostRunning);
  // A suite whose function never finishes does not start, and holds up the others.
  const inner =
    started.length > 0 ? started : unfinished.filter(child => child instanceof Suite && child.takesChildren);
  return inner.length > 0 || !test.parent ? inner : [test];
}

/** While tests are unfinished, Node 26 stays alive for unreferenced timers too. With none of those left, it would hang. */
function finish(): void {
  const [stuck, delay] = [innermostRunning(root!), shortestDelay()];
  if (stuck.length > 0 && delay !== undefined && !root!.hasRunOutOfChildren && !isNode20('tests')) {
    const timer = at(stuck[0].place, () => setTimeout(() => {}, delay));
    root!.onceOutOfChildren = () => clearTimeout(timer);
    return;
  }
  if (root!.children.length === 0) root!.run();
  for (const test of stuck) {
    reportFailure(
      test.place,
      `the test "${test.fullName}" never finishes: it still waits, but the event loop has nothing left to do`,
      test,
    );
  }
  process.off('uncaughtException', blame);
  process.off('unhandledRejection', blame);
  process.off('beforeExit', finish);
}

function releaseWhenDescribed(): void {
  if (descriptions!.length === 0) return allDescribed.resolve();
  Promise.all(descriptions!).then(() => allDescribed.resolve());
}

async function startInTurn(test: Test): Promise<void> {
  if (root!.isHeld) {
    if (startingUp) await startingUp;
    startingUp = undefined;
    if (!descriptions) queueMicrotask(releaseWhenDescribed);
    descriptions ??= [];
    if (test instanceof Suite) descriptions.push(test.described);
    await allDescribed.promise;
    root!.isHeld = false;
  }
  await test.start();
}

function declaration(Kind: typeof Test) {
  const declare =
    (overrides?: Options) =>
    (...values: unknown[]) => {
      const parent = currentTest();
      if (supervision.by) supervision.hasDeclared = true;
      const test = parent.add(Kind, values, overrides);
      // A suite starts its children itself.
      return test.parent instanceof Suite ? Promise.resolve() : startInTurn(test);
    };
  const variants = ['expectFailure', 'skip', 'todo', 'only'].map(option => [option, declare({ [option]: true })]);
  return Object.assign(declare(), Object.fromEntries(variants));
}

const hook = (name: HookName) => (work: Callback, options?: Options) => currentTest().addHook(name, work, options);
const suite = declaration(Suite);

export const test = declaration(Test);

Object.assign(test, {
  test,
  it: test,
  suite,
  describe: suite,
  before: hook('before'),
  after: hook('after'),
  beforeEach: hook('beforeEach'),
  afterEach: hook('afterEach'),
  mock: new MockTracker(),
  getTestContext: () => (current() as Test | undefined)?.context,
});
lacks(test, "node:test's ", 'run snapshot assert');
