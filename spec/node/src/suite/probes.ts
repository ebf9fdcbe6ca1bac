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

/** Runs the body of a package's file. */
export function loadPackage<T>(body: Callback, run: () => T): T {
  const text = toString.call(body);
  if (text.includes('WebAssembly.compile(')) return withoutWasm(run);
  return text.includes('isPresent.Temporal') ? withoutTemporal(run) : run();
}

/** Fake timers would copy it. A test that uses it is refused all the same. */
function withoutTemporal<T>(run: () => T): T {
  const [global, { Temporal }]: any[] = [globalThis, globalThis];
  global.Temporal = undefined;
  try {
    return run();
  } finally {
    global.Temporal = Temporal;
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
