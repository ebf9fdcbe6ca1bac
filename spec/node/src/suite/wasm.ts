// Some packages start to compile WebAssembly as they load, for a part of them that most tests never use.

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
export function withoutWasm<T>(body: Callback, run: () => T): T {
  if (!toString.call(body).includes('WebAssembly.compile(')) return run();
  const define = (get: () => unknown) => Object.defineProperty(globalThis, 'WebAssembly', { get, configurable: true });
  const members = { compile: never, instantiate: never };
  define(() => new Proxy(members, { get: (_, name) => (members as any)[name] ?? refuse('`WebAssembly`') }));
  try {
    return run();
  } finally {
    define(() => refuse('`WebAssembly`'));
  }
}
