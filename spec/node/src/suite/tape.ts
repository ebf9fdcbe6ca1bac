// tape. Its `Test`, with all assertions, is the project's own; this is the harness around it, as in its `index.js`.

import { Case, afterAllTests, gateOfLoading, pauseBefore, pauseBeforeSubtest } from './cases.ts';
import { Module, createRequire, importNatively } from './commonjs.ts';
import { nextStep } from './gates.ts';
import type { Job } from './job.ts';
import { provided, setUp } from './native.ts';
import { dirname, findPackage, join } from './resolve.ts';
import { type Callback, at, clearAlarm, here, inspect, lacks, placeOf, refuse, setAlarm } from '../internal/natives.ts';

interface Result {
  ok: boolean;
  skip?: unknown;
  todo?: unknown;
  name: string;
  operator: string;
  error?: unknown;
  actual?: unknown;
  expected?: unknown;
}

const queue: { test: any; own: Case }[] = [];
const listeners = { finish: [] as Callback[], failure: [] as Callback[] };
let TapeTest: any;
let only: unknown;

function message({ name, operator, actual, expected, error }: Result): string {
  if (operator === 'fail') return name;
  if (operator === 'error') return `${name}: ${inspect(error)}`.split('\n')[0];
  return `${name}: expected ${inspect(expected)}, and got ${inspect(actual)}`;
}

function watch(test: any, titles: string[]): Case {
  const own = new Case(titles, here());
  test.on('prerun', () => own.start());
  test.on('test', (inner: any) => admit(inner, watch(inner, [...titles, inner.name])));
  test.on('result', (result: Result | string) => {
    if (typeof result === 'string' || result.ok || result.skip || result.todo) return;
    own.failWith(message(result), placeOf(result.error) ?? here());
    listeners.failure.forEach(listener => listener());
  });
  test.on('end', () => (test._skip ? own.skip() : own.end()));
  return own;
}

function admit(subtest: any, own: Case): void {
  const { run } = subtest;
  function go(skips: boolean) {
    if (skips) own.abandon();
    subtest._skip ||= skips;
    run.call(subtest);
  }
  if (!subtest._skip) subtest.run = () => pauseBeforeSubtest(own.place, go);
}

function declare(...values: unknown[]) {
  const test = new TapeTest(...values);
  queue.push({ test, own: watch(test, [test.name]) });
  if (isIdle) runNext();
  return test;
}

/** It waits for a test that may yet be declared. */
let isIdle = false;

/** What tape does when the process is about to end. */
function giveUpOn(test: any): void {
  test._progeny
    ?.filter((inner: any) => !inner.ended)
    .slice(0, 1)
    .forEach(giveUpOn);
  test._exit();
}

function runNext(): void {
  const next = queue.shift();
  isIdle = !next;
  if (!next) return afterAllTests(() => listeners.finish.splice(0).forEach(listener => listener()));
  const { test, own } = next;
  if (only && only !== test) return (own.skip(), runNext());
  function onIdle() {
    giveUpOn(test);
    own.failWith('the test never finishes: it still waits, but nothing is left to do');
    own.end();
    runNext();
  }
  pauseBefore('the test', own.place, skips => {
    if (skips) return (own.abandon(), runNext());
    at(own.place, () => {
      setAlarm(onIdle, Infinity);
      test.once('end', () => (clearAlarm(onIdle), nextStep(runNext)));
      nextStep(() => at(own.place, () => test.run()));
    });
  });
}

/** The timeout is the runner's, and no timer of the test's. */
function timeoutAfter(this: any, milliseconds: number): void {
  if (!milliseconds) throw new Error('timeoutAfter requires a timespan');
  const ring = () => (this.fail(`${this.name} timed out after ${milliseconds}ms`), this.end());
  setAlarm(ring, milliseconds);
  this.once('end', () => clearAlarm(ring));
}

const tape = Object.assign(declare, {
  test: declare,
  only(...values: unknown[]) {
    if (only) throw new Error('there can only be one only test');
    return (only = declare(...values));
  },
  skip(...values: any[]) {
    const [name, options] = ['string', 'object'].map(type => values.find(value => typeof value === type));
    return declare(
      name,
      { ...options, skip: true },
      values.find(value => typeof value === 'function'),
    );
  },
  onFinish: (listener: Callback) => listeners.finish.push(listener),
  onFailure: (listener: Callback) => listeners.failure.push(listener),
});
lacks(tape, 'tape.', 'createHarness createStream getHarness wait run');

export async function runTape(job: Job): Promise<void> {
  const entry = findPackage(job.root, [], 'tape') ?? refuse('running tests of tape, which is not installed,');
  TapeTest = createRequire(entry)(join(dirname(entry), 'lib/test.js'));
  TapeTest.prototype.timeoutAfter = timeoutAfter;
  provided.tape = Object.assign(tape, { Test: TapeTest });
  Module._cache[entry] = { id: entry, filename: entry, loaded: true, exports: tape };
  await gateOfLoading();
  await setUp(job);
  await importNatively(job.file);
  runNext();
}
