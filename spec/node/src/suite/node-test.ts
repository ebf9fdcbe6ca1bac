// `node:test`. The model in `../test` runs the file, and this is told of each test.

import {
  Case,
  afterAllTests,
  gateOfLoading,
  pauseBefore,
  pauseBeforeSubtest,
  running,
  splitsSubtests,
  stray,
} from './cases.ts';
import { importNatively, loading } from './commonjs.ts';
import type { Job } from './job.ts';
import { setUp } from './native.ts';
import { type Place, clearAlarm, raise, setAlarm } from '../internal/natives.ts';
import { supervision } from '../test/test-runnable.ts';
import { Suite, type Test } from '../test/test-tree.ts';

const cases = new WeakMap<Test, Case>();

const titlesOf = (test: Test): string[] => (test.parent ? [...titlesOf(test.parent), test.name] : []);

function caseOf(test: Test): Case {
  if (!cases.has(test)) cases.set(test, new Case(titlesOf(test), test.place));
  return cases.get(test)!;
}

const testsOf = (test: Test): Test[] => (test instanceof Suite ? test.children.flatMap(testsOf) : [test]);

/** Whether nothing else of the runner's goes on while its children run. */
const isSerial = (test?: Test): boolean =>
  !test || (test.concurrency === 1 && (!test.parent || test instanceof Suite) && isSerial(test.parent));

const isOneByOne = (test?: Test): boolean => !test || (test.concurrency === 1 && isOneByOne(test.parent));

function admit(test: Test, run: () => Promise<void>, leaveOut: () => void): Promise<void> {
  const begin = () => (test instanceof Suite || test.isSkipped || caseOf(test).start(), run());
  const isPlainSuite = test instanceof Suite && isSerial(test) && test.hooks.before.length === 0;
  const isApart = splitsSubtests() && !(test instanceof Suite) && !isSerial(test.parent) && isOneByOne(test.parent);
  if (!(isSerial(test.parent) || isApart) || isPlainSuite || test.isSkipped) return begin();
  return new Promise(resolve => {
    function go(skips: boolean) {
      if (!skips) return resolve(begin());
      testsOf(test).forEach(inner => caseOf(inner).abandon());
      resolve(leaveOut());
    }
    if (isApart) return pauseBeforeSubtest(test.place, go);
    const count = test.concurrency === 1 ? 1 : testsOf(test).length;
    pauseBefore(test instanceof Suite ? 'the suite' : 'the test', test.place, go, count);
  });
}

function fail(test: Test | undefined, text: string, place: Place): void {
  if (test?.parent && !(test instanceof Suite)) caseOf(test).failWith(text, place);
  else raise(place, text);
}

function conclude(test: Test): void {
  if (!test.parent || test instanceof Suite) {
    if (test.fault?.place !== undefined && test.counts) raise(test.fault.place, test.fault.text);
    return;
  }
  const { fault } = test;
  if (fault && test.counts) {
    const cause = fault.place === undefined && fault.text !== '' ? test.parent.fault : undefined;
    caseOf(test).failWith((cause ?? fault).text || (fault.reason as Error).message, (cause ?? fault).place);
  }
  if (test.isSkipped || test.isTodo) caseOf(test).skip();
  else caseOf(test).end();
}

export async function runNodeTest(job: Job<{ timeout: number | null }>): Promise<void> {
  let hasTests = false;
  supervision.by = {
    file: job.file,
    timeout: job.options.timeout || Infinity,
    admit: (...values) => ((hasTests = true), admit(...values)),
    fail,
    conclude,
    afterAll: afterAllTests,
    startTimeout(callback, milliseconds) {
      setAlarm(callback, milliseconds);
      return () => clearAlarm(callback);
    },
  };
  loading.main = job.file;
  await gateOfLoading();
  await setUp(job);
  // A top-level `await` may wait for tests.
  await importNatively(job.file).catch(reason => {
    if (!hasTests) throw reason;
    stray(reason, 'the test file fails: ');
  });
  if (!supervision.hasDeclared && running.size === 0) afterAllTests();
}
