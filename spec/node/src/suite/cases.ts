// What all runners share: a test's name and result, the gates between tests, and errors that are no test's.

import { type GateKind, pause, stop, tell, urlOf } from './gates.ts';
import { refuseIfAwaited } from './probes.ts';
import { type Place, at, placeOf, process, raise, summary } from '../internal/natives.ts';

// A test may replace the globals.
const {
  Promise,
  JSON: { stringify },
} = globalThis;

const LONGEST_MESSAGE = 2000;

const namesakes = new Map<string, number>();
/** Those that have started, and have not ended. */
export const running = new Set<Case>();
/** Whether the next gate is one at which a search starts. */
let isAtStart = true;
/** Whether the running test's subtests are searched one by one. */
let isSplit = false;

const isUsers = (place?: Place) => place !== undefined && place >= 2 ** 32 && !urlOf(place).includes('/node_modules/');

/** An error as a report has it. */
export function describe(reason: unknown): string {
  const text = summary(reason).trim();
  return text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text;
}

/** One test, as the report knows it. */
export class Case {
  #id: string;
  #over?: PromiseWithResolvers<void>;
  place: Place;
  hasFailed = false;
  isOver = false;

  constructor(titles: string[], place: Place) {
    const name = stringify(titles);
    const count = namesakes.get(name) ?? 0;
    namesakes.set(name, count + 1);
    [this.#id, this.place] = [`[${name},${count}]`, place];
  }

  start(): void {
    if (running.has(this) || this.isOver) return;
    running.add(this);
    tell('started', this.#id, this.place);
  }

  /** Only the first failure counts, also if it comes after the test has ended. */
  fail(reason: unknown, prefix = ''): void {
    this.failWith(prefix + describe(reason), placeOf(reason));
  }

  failWith(message: string, place?: Place): void {
    if (this.hasFailed) return;
    if (/timed? ?out|never finishes/i.test(message)) refuseIfAwaited();
    this.start();
    this.hasFailed = true;
    raise(isUsers(place) ? place! : this.place, message, this.#id);
  }

  end(): void {
    this.start();
    this.#close('ended');
  }

  skip(): void {
    this.#close('skipped');
  }

  /** It is left out, since something that it needs cannot be run. */
  abandon(): void {
    this.#close('abandoned');
  }

  markAlone(): void {
    tell('alone', this.#id, this.place);
  }

  get over(): Promise<void> {
    return this.isOver ? Promise.resolve() : (this.#over ??= Promise.withResolvers()).promise;
  }

  #close(how: 'ended' | 'skipped' | 'abandoned'): void {
    if (this.isOver) return;
    this.isOver = true;
    if (running.delete(this) || how === 'abandoned') isAtStart = true;
    tell(how, this.#id, this.place);
    this.#over?.resolve();
  }
}

/** Calls back with whether to skip what follows. */
export function pauseAt(kind: GateKind, what: string, place: Place, go: (skips: boolean) => void, tests = 1): void {
  at(place, () => pause(kind, tests, what, (skips, splits) => ((isSplit = splits), go(skips))));
}

/** A subtest is searched with the test around it. Only if that cannot be done does it get a gate. */
export function pauseBeforeSubtest(place: Place, go: (skips: boolean) => void): void {
  if (isSplit) at(place, () => pause('start', 1, 'the subtest', go));
  else go(false);
}

export const splitsSubtests = () => isSplit;

/** The gate before a test, or before the hooks that prepare for some. A search starts there if a test has ended since the last. */
export function pauseBefore(what: string, place: Place, go: (skips: boolean) => void, tests = 1): void {
  pauseAt(isAtStart ? 'start' : 'step', what, place, go, tests);
  isAtStart = false;
}

export const gate = (what: string, place: Place, tests = 1) =>
  new Promise<boolean>(resolve => pauseBefore(what, place, resolve, tests));

/** The gate before hooks that clean up, which belong to the search of the test before them. */
export const gateOfCleanUp = (place: Place) =>
  new Promise<boolean>(resolve => pauseAt('step', 'the hooks after a suite', place, resolve));

export const gateOfLoading = () => new Promise(resolve => pauseAt('load', 'the test file', 0, resolve));

/** The process goes on until it ends by itself. */
export function afterAllTests(go: () => void = () => {}): void {
  isAtStart = true;
  pauseAt('rest', 'the end of the tests', 0, go);
}

/** The runner ends the process, whatever is pending. */
export const finish = () => afterAllTests(stop);

/** Tests that run side by side, and so are searched together. If that cannot be done, each runs alone. */
export class Company {
  #size: number;
  #gate?: Promise<boolean>;
  #last?: Case;

  constructor(size: number) {
    this.#size = size;
  }

  /** Whether the test is to be skipped. */
  async admit(test: Case): Promise<boolean> {
    const what = this.#size === 1 ? 'the test' : `${this.#size} tests, side by side`;
    const skips = await (this.#gate ??= gate(what, test.place, this.#size));
    if (!skips || this.#size === 1) return skips;
    const before = this.#last;
    this.#last = test;
    await before?.over;
    isAtStart = true;
    const isLeftOut = await gate('the test', test.place);
    if (!isLeftOut) test.start();
    if (!isLeftOut) test.markAlone();
    return isLeftOut;
  }
}

/** An error that fails the run, and no test. */
export function stray(reason: unknown, prefix: string, otherwise: Place = 0): void {
  raise(placeOf(reason) ?? otherwise, prefix + describe(reason));
}

/** The file, or what it needs, cannot be loaded. */
export function giveUp(reason: unknown): void {
  tell('fault', `loading fails: ${describe(reason)}`, placeOf(reason) ?? 0);
  stray(reason, 'loading fails: ');
  stop();
}

/** The listener is told of each error that nothing catches, and of each rejection that nothing handles. */
export function onUncaught(listener: (reason: unknown, prefix: string, event: string) => void): void {
  for (const [event, prefix] of Object.entries({
    uncaughtException: 'uncaught ',
    unhandledRejection: 'unhandled rejection: ',
  }))
    process.on(event, reason => listener(reason, prefix, event));
}

export function failOnExit(): void {
  process.on('exit', code =>
    running.forEach(test => test.failWith(`the process ends with status ${code} before the test has`)),
  );
}
