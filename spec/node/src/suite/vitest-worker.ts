// What Vitest's own code expects of the worker that it runs in: a state, a mocker, and timers for its timeouts.

import { importFile, loading } from './commonjs.ts';
import type { Job } from './job.ts';
import { builtIn, namespaceOf, namespaces } from './linker.ts';
import {
  IMPORT,
  basename,
  callingFile,
  dirname,
  existsSync,
  findPackage,
  isAbsolute,
  join,
  readFileSync,
  resolve,
} from './resolve.ts';
import { type Mock, ViteModules } from './vitest-modules.ts';
import { isObject } from '../internal/errors.ts';
import { type Callback, brand, clearAlarm, here, hide, process, refuse, setAlarm } from '../internal/natives.ts';

const FAKED = ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'setInterval', 'clearInterval', 'Date'];

export async function loadPart(root: string, name: string): Promise<any> {
  const file = findPackage(root, ['vitest'], name, IMPORT);
  return file && (await importFile(file, true))[0];
}

/** The timeouts that are set. Before Vitest 3, the runner clears none. */
export const timeouts = new Set<Callback>();

const isOfRunner = (file: string) => file.includes('/@vitest/runner/');

/** The runner unreferences each timeout that it sets. Its other timers only tell the reporter of results. */
const runnersTimers = (major: number) => ({
  setTimeout: (ring: Callback, delay: number) => ({ ring, unref: () => (timeouts.add(ring), setAlarm(ring, delay)) }),
  clearTimeout(timer?: { ring: Callback }) {
    // From Vitest 3 on, the runner also looks at the clock when a test ends.
    if (timer && timeouts.delete(timer.ring) && clearAlarm(timer.ring) < 0 && major >= 3) timer.ring();
  },
});

/** `@vitest/runner` is to read no clock, set no timer, and leave errors as they are, with their places. */
export function tameRunner(major: number): void {
  const timers = runnersTimers(major);
  const clocks = [Date, performance].map(holder => [holder, Object.getOwnPropertyDescriptor(holder, 'now')] as const);
  let isStopped = false;
  function stopClocks(stops: boolean): void {
    if (stops === isStopped) return;
    isStopped = stops;
    for (const [holder, own] of clocks) {
      if (stops || own) Object.defineProperty(holder, 'now', stops ? { value: () => 0, configurable: true } : own!);
      else Reflect.deleteProperty(holder, 'now');
    }
  }
  loading.formOf = () => 'plain';
  loading.around = (file, run) => {
    const before = isStopped;
    stopClocks(isOfRunner(file));
    try {
      return run();
    } finally {
      stopClocks(before);
    }
  };
  loading.adapt = (exports, from) => {
    if (!isOfRunner(from) || !(exports?.getSafeTimers || exports?.processError)) return exports;
    const adapted = { ...exports, getSafeTimers: () => timers, processError: (error: unknown) => error };
    namespaces.add(adapted);
    return adapted;
  };
}

/** `import.meta.env`. */
const ENV = new Proxy(process.env, {
  get: (variables, name: string) => (/^(DEV|PROD|SSR)$/.test(name) ? Boolean(variables[name]) : variables[name]),
  set: (variables, name: string, value) =>
    Reflect.set(variables, name, /^(DEV|PROD|SSR)$/.test(name) ? (value ? '1' : '') : value),
});

export function configOf({ root, file, setup, options }: Job, major: number): any {
  const snapshotPath = (path: string) => join(dirname(path), '__snapshots__', `${basename(path)}.snap`);
  // Snapshots are read, and never written.
  const snapshotEnvironment = {
    getVersion: () => '1',
    getHeader: () => '',
    resolvePath: async (path: string) => snapshotPath(path),
    resolveRawPath: async (path: string, raw: string) => (isAbsolute(raw) ? raw : resolve(dirname(path), raw)),
    readSnapshotFile: async (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : null),
    saveSnapshotFile: async () => {},
    removeSnapshotFile: async () => {},
  };
  return {
    ...{ testTimeout: 5000, hookTimeout: 10_000, maxConcurrency: 5, tags: [], strictTags: true },
    ...options,
    ...{ root, allowOnly: true, retry: 0, experimental: { viteModuleRunner: true, importDurations: { limit: 0 } } },
    setupFiles: setup.map(
      request =>
        findPackage(root, [], resolve(root, request), {
          ...IMPORT,
          extensions: ['.ts', '.js', '.mts', '.mjs', '.tsx'],
        }) ?? request,
    ),
    sequence: { hooks: major < 2 ? 'parallel' : 'stack', ...options.sequence, setupFiles: 'list' },
    expect: { poll: { interval: 50, timeout: 1000 }, ...options.expect },
    fakeTimers: {
      loopLimit: 10_000,
      shouldClearNativeTimers: true,
      ...(major < 3 && { toFake: FAKED }),
      ...options.fakeTimers,
    },
    snapshotOptions: {
      updateSnapshot: 'new',
      expand: false,
      snapshotFormat: options.snapshotFormat ?? {},
      snapshotEnvironment,
    },
    filepath: file,
  };
}

/** A copy in which each function is a spy that does nothing, for a Vitest that has no `@vitest/mocker`. */
function plainAutomock(value: any, spy: () => unknown, seen = new Map()): any {
  const isFunction = typeof value === 'function';
  if (seen.has(value)) return seen.get(value);
  if (Array.isArray(value)) return [];
  if (!isFunction && !(isObject(value) && /^(Object|Module)$/.test(brand(value)!))) return value;
  const copy: any = isFunction ? spy() : {};
  seen.set(value, copy);
  for (
    let holder = value;
    holder && holder !== Object.prototype && holder !== Function.prototype;
    holder = Object.getPrototypeOf(holder)
  )
    for (const key of Object.getOwnPropertyNames(holder).filter(
      key => !/^(length|name|constructor|caller|arguments)$/.test(key),
    ))
      if (!Object.hasOwn(copy, key) || key === 'prototype')
        Reflect.set(copy, key, plainAutomock(value[key], spy, seen));
  return copy;
}

export async function startWorker(job: Job, config: any): Promise<ViteModules> {
  let [spy, mocking]: any[] = [];
  function automock(exports: unknown, spies: boolean): object {
    if (!mocking?.mockObject) return plainAutomock(exports, () => spy.fn());
    const globalConstructors = { Object, Function, RegExp, Array, Map };
    const { spyOn, createMockInstance } = spy;
    return mocking.mockObject(
      { globalConstructors, spyOn, createMockInstance, type: spies ? 'autospy' : 'automock' },
      exports,
    );
  }
  const modules = new ViteModules(job, ENV, automock);
  const { entries, mocks } = modules;
  const forget = (entry: any) => Object.assign(entry, { promise: undefined, exports: undefined, evaluated: false });

  // Vitest takes the importer from the text of a stack. The file that has called `vi` is surer.
  const keyOf = (request: string) => modules.keyOf(callingFile(here()), request, false);
  const namespace = async (loaded: any) => namespaceOf((await loaded)[0], 'vite');
  const mocker = {
    queueMock(request: string, _: string, given: any) {
      const key = keyOf(request);
      // The factory's `importOriginal` is called from Vitest's code, perhaps after an `await`.
      const factory = typeof given === 'function' ? () => ((importers[request] = key), given()) : undefined;
      entries.delete(`mock:${key}`);
      mocks.set(key, { factory, spies: given?.spy } satisfies Mock);
    },
    queueUnmock: (request: string) => void mocks.delete(keyOf(request)),
    importActual: (request: string) =>
      namespace(modules.loadActual(here() < 2 ** 32 ? importers[request] : keyOf(request))),
    importMock: (request: string) =>
      namespace(modules.loadMock(keyOf(request), request, mocks.get(keyOf(request)) ?? {})),
    mockObject: (object: object, _: unknown, kind?: string) => automock(object, kind === 'autospy'),
    getMockContext: () => ({ callstack: null }),
  };
  const importers: Record<string, string> = Object.create(null);
  const state = {
    config,
    filepath: job.file,
    ctx: { pool: 'forks', config },
    environment: { name: job.options.environment },
    providedContext: job.options.provide ?? {},
    metaEnv: ENV,
    moduleCache: Object.assign(entries, { invalidateModule: forget }),
    evaluatedModules: { idToModuleMap: entries, getModuleById: () => undefined, invalidateModule: forget },
    resolvingModules: new Set(),
    durations: {},
    onCleanup() {},
    rpc: new Proxy({}, { get: (_, name) => () => refuse(`Vitest's call of \`${String(name)}\` to its main process`) }),
  };
  // A real worker offers `node:timers` here too, but only after the fake timers have looked. So they leave it alone.
  const required = { util: builtIn('util') };
  for (const [name, value] of Object.entries({ worker: state, mocker, required }))
    hide(globalThis, `__vitest_${name}__`, value);
  Object.assign(
    process.env,
    {
      MODE: 'test',
      BASE_URL: '/',
      DEV: '1',
      PROD: '',
      SSR: job.hasDom ? '' : '1',
      VITEST_WORKER_ID: '1',
      VITEST_POOL_ID: '1',
    },
    job.env,
  );
  Object.assign(process, {
    exit(code?: number) {
      throw new Error(`process.exit unexpectedly called with "${code ?? 0}"`);
    },
  });

  const utils = (await loadPart(job.root, '@vitest/utils/timers')) ?? (await loadPart(job.root, '@vitest/utils'));
  utils.setSafeTimers();
  spy = await loadPart(job.root, '@vitest/spy');
  mocking = await loadPart(job.root, '@vitest/mocker');
  return modules;
}
