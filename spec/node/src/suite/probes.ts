// Some packages reach for what is not modelled as they load, for a part of them that most tests never use.

import { type Callback, assume, refuse } from '../internal/natives.ts';

const { toString } = Function.prototype;

let isAwaited = false;

/** Call it when a test cannot finish. */
export function refuseIfAwaited(): void {
  if (isAwaited) refuse('`WebAssembly`, which a test that does not finish may be waiting for,');
}

function never(): Promise<never> {
  assume('A package compiles WebAssembly as it loads. That is taken never to end, and no test to need it.');
  isAwaited = true;
  return new Promise(() => {});
}

function Console(): void {
  refuse('`console.Console`');
}

class FinalizationRegistry {
  register(): void {
    assume("A package's `FinalizationRegistry` never calls back.");
  }

  unregister(): boolean {
    return refuse("a `FinalizationRegistry`'s `unregister`");
  }
}

/** By the words that show a package to need it: a global, and what that is while the package loads. */
const GLOBALS: [words: string, name: string, value: unknown][] = [
  // Fake timers would copy it.
  ['isPresent.Temporal', 'Temporal', undefined],
  ['FinalizationRegistry', 'FinalizationRegistry', FinalizationRegistry],
];

/** Runs the body of a package's file. */
export function loadPackage<T>(body: Callback, run: () => T): T {
  const [text, global]: [string, any] = [toString.call(body), globalThis];
  if (text.includes('{ Console }')) global.console.Console = Console;
  const needed = GLOBALS.filter(([words]) => text.includes(words));
  const before = needed.map(([, name]) => global[name]);
  for (const [, name, value] of needed) global[name] = value;
  try {
    return text.includes('WebAssembly.compile(') ? withoutWasm(run) : run();
  } finally {
    needed.forEach(([, name], index) => (global[name] = before[index]));
  }
}

function withoutWasm<T>(run: () => T): T {
  const define = (get: () => unknown) => Object.defineProperty(globalThis, 'WebAssembly', { get, configurable: true });
  const members = { compile: never, instantiate: never };
  define(() => new Proxy(members, { get: (_, name) => (members as any)[name] ?? refuse('`WebAssembly`') }));
  try {
    return run();
  } finally {
    define(() => refuse('`WebAssembly`'));
  }
}
