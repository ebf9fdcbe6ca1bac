// Some packages reach for what is not modelled as they load, for a part of them that most tests never use.

import { type Callback, assume, refuse } from '../internal/natives.ts';

const { toString } = Function.prototype;

let isAwaited = false;
/** What each global gives that `withGlobal` has replaced. */
const replaced = new Map<string, () => unknown>();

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

/** Afterwards, to read the global is refused until something sets it. */
function withGlobal<T>(name: string, value: unknown, run: () => T): T {
  const before = replaced.get(name) ?? (() => refuse(`\`${name}\``));
  const set = (value: unknown) => replaced.set(name, () => value);
  Object.defineProperty(globalThis, name, { get: () => replaced.get(name)!(), set, configurable: true });
  set(value);
  try {
    return run();
  } finally {
    replaced.set(name, before);
  }
}

/** As in Node 20. Fake timers would copy it. */
export const withoutTemporal = <T>(run: () => T): T => withGlobal('Temporal', undefined, run);

function withRegistry<T>(run: () => T): T {
  const [global, before]: any[] = [globalThis, globalThis.FinalizationRegistry];
  global.FinalizationRegistry = FinalizationRegistry;
  try {
    return run();
  } finally {
    global.FinalizationRegistry = before;
  }
}

/** Runs the body of a package's file. */
export function loadPackage<T>(body: Callback, run: () => T): T {
  const text = toString.call(body);
  if (text.includes('{ Console }')) (globalThis as any).console.Console = Console;
  if (text.includes('WebAssembly.compile(')) return withoutWasm(run);
  if (text.includes('.Temporal')) return withoutTemporal(run);
  return text.includes('FinalizationRegistry') ? withRegistry(run) : run();
}

function withoutWasm<T>(run: () => T): T {
  const members: Record<PropertyKey, unknown> = { compile: never, instantiate: never };
  return withGlobal('WebAssembly', new Proxy({}, { get: (_, name) => members[name] ?? refuse('`WebAssembly`') }), run);
}
