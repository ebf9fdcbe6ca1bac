// Jest's module system, as in `jest-runtime`: a registry that can be reset, and a mock for any module.

import { isThenable } from './attempt.ts';
import { Module } from './commonjs.ts';
import type { Form } from './gates.ts';
import { listOf } from './job.ts';
import { Linker, builtIn, namespaceOf } from './linker.ts';
import {
  REQUIRE,
  type Rules,
  basename,
  builtInFor,
  builtInName,
  dirname,
  extname,
  find,
  findIfAny,
  isInstalled,
} from './resolve.ts';
import { bodyOf, isRelative, join, relative, resolve, transpiling } from './resolve.ts';
import { loadPackage } from './probes.ts';
import { type Callback, refuse } from '../internal/natives.ts';

/** The part of `jest-mock` that makes a mock of a module. */
interface Mocker {
  getMetadata(exports: unknown): unknown;
  generateFromMetadata(metadata: unknown): unknown;
}

class Registry {
  modules = new Map<string, any>();
  mocks = new Map<string, unknown>();
}

export class JestModules {
  #options: any;
  #rules: Rules;
  #mocker: Mocker;
  #registry = new Registry();
  #factories = new Map<string, Callback>();
  /** Whether each module is to be mocked, where a test has said so. */
  #wishes = new Map<string, boolean>();
  #virtual = new Set<string>();
  automock: boolean;
  /** What `@jest/globals` exports. */
  globals = {};
  main?: string;
  /** The tests are over. */
  isTornDown = false;

  constructor(options: any, hasDom: boolean, mocker: Mocker) {
    [this.#options, this.#mocker, this.automock] = [options, mocker, Boolean(options.automock)];
    const ofEnvironment =
      options.testEnvironmentOptions?.customExportConditions ?? (hasDom ? ['browser'] : ['node', 'node-addons']);
    this.#rules = {
      ...REQUIRE,
      conditions: ['require', ...ofEnvironment],
      extensions: options.moduleFileExtensions.map((ending: string) => `.${ending}`),
      modules: [
        ...(options.moduleDirectories ?? ['node_modules']),
        ...(options.modulePaths ?? []).map((it: string) => resolve(options.rootDir, it)),
      ],
    };
  }

  /** The file that `moduleNameMapper` gives for a request, if it has a say. */
  #mapped(from: string, request: string): string | undefined {
    for (const [pattern, targets] of this.#options.mappings) {
      const match = request.match(pattern);
      if (!match) continue;
      const names = listOf<string>(targets).map(target => target.replace(/\$(\d+)/g, (_, index) => match[index] ?? ''));
      const found = names
        .map(name => (builtInName(name) ? name : findIfAny(from, name, this.#rules)?.path))
        .find(Boolean);
      if (found) return found;
      throw new Error(`Could not locate module ${request} mapped as: ${names}`);
    }
  }

  /** A file, or the name of a built-in module. */
  locate(from: string, request: string): string {
    return builtInFor(from, request) ?? this.#mapped(from, request) ?? find(from, request, this.#rules).path;
  }

  /** The same, or else what a virtual mock or one in `__mocks__` is known by. */
  #keyOf(from: string, request: string): string {
    const name = isRelative(request) ? resolve(dirname(from), request) : request;
    return this.#virtual.has(name) || (this.#mockOfPackage(request) && !builtInName(request))
      ? name
      : this.locate(from, request);
  }

  #mockOfPackage(request: string): string | undefined {
    const nameOf = (file: string) => file.replace(/^.*\/__mocks__\/|\.\w+$/g, '');
    return isRelative(request)
      ? undefined
      : this.#options.mocks.find((file: string) => nameOf(file) === request.replace(/^node:/, ''));
  }

  #isMocked(from: string, request: string, key: string): boolean {
    const wish = this.#wishes.get(key);
    if (wish !== undefined || builtInName(key)) return wish === true;
    if (this.#mockOfPackage(request)) return this.#mockOfPackage(request) !== from;
    const isExempt = listOf<string>(this.#options.unmockedModulePathPatterns).some(pattern => key.match(pattern));
    return this.automock && !isExempt && !(isInstalled(from) && isInstalled(key));
  }

  requireEnvironment(): void {
    if (this.isTornDown)
      throw new ReferenceError('You are trying to use the Jest environment after it has been torn down.');
  }

  require(from: string, request: string): any {
    this.requireEnvironment();
    if (request === '@jest/globals') return this.globals;
    const key = this.#keyOf(from, request);
    return this.#isMocked(from, request, key)
      ? this.requireMock(from, request, key)
      : this.requireActual(from, request);
  }

  requireActual(from: string, request: string): any {
    const file = this.locate(from, request);
    if (builtInName(file)) return builtIn(builtInName(file)!);
    return (this.#registry.modules.get(file) ?? this.#load(file, from, this.#registry.modules)).exports;
  }

  requireMock(from: string, request: string, key = this.#keyOf(from, request)): any {
    const { mocks } = this.#registry;
    if (mocks.has(key)) return mocks.get(key);
    const beside = join(dirname(key), '__mocks__', basename(key));
    const manual = this.#mockOfPackage(request) ?? this.#options.mocks.find((file: string) => file === beside);
    const factory = this.#factories.get(key);
    mocks.set(
      key,
      factory ? factory() : manual ? this.#load(manual, from, new Map()).exports : this.generateMock(from, request),
    );
    return mocks.get(key);
  }

  generateMock(from: string, request: string): unknown {
    const outer = this.#registry;
    this.#registry = new Registry();
    try {
      return this.#mocker.generateFromMetadata(this.#mocker.getMetadata(this.requireActual(from, request)));
    } finally {
      this.#registry = outer;
    }
  }

  wish(from: string, request: string, isMocked: boolean, factory?: Callback, isVirtual = false): void {
    if (isVirtual) this.#virtual.add(isRelative(request) ? resolve(dirname(from), request) : request);
    const key = this.#keyOf(from, request);
    this.#wishes.set(key, isMocked);
    if (factory) this.#factories.set(key, factory);
  }

  reset(): void {
    this.#registry.modules.clear();
    this.#registry.mocks.clear();
  }

  /** Gives a registry of its own to what is loaded until the returned function is called. */
  isolate(): () => void {
    const outer = this.#registry;
    this.#registry = Object.assign(new Registry(), { mocks: new Map(outer.mocks) });
    return () => void (this.#registry = outer);
  }

  #formOf(file: string): Form {
    const transform = isInstalled(file)
      ? undefined
      : this.#options.transforms.find(({ pattern }: any) => file.match(pattern));
    if (transform && !transform.form)
      refuse(`Jest's transform \`${transform.name}\`, which ${relative(this.#options.rootDir, file)} needs,`);
    transpiling.jsx = transform?.jsx ?? {};
    return extname(file) === '.json' ? 'native' : isInstalled(file) ? 'plain' : (transform?.form ?? 'babel');
  }

  #load(file: string, from: string, registry: Map<string, any>): any {
    const form = this.#formOf(file);
    const require = Object.assign((request: string) => this.require(file, request), {
      resolve: (request: string) => (builtInName(request) ? request : this.locate(file, request)),
      cache: Object.create(null),
      extensions: Object.create(null),
    });
    const parent = this.#registry.modules.get(from) ?? null;
    const module = {
      id: file,
      filename: file,
      path: dirname(file),
      exports: {},
      loaded: false,
      children: [],
      parent,
      require,
    };
    registry.set(file, Object.assign(module, { paths: Module._nodeModulePaths(module.path) }));
    Object.assign(require, { main: this.#registry.modules.get(this.main!) });
    const linker = new Linker(file, module.exports, form, {
      load: request => [require(request)],
      import: request => Promise.resolve().then(() => namespaceOf(require(request), 'babel')),
    });
    try {
      const body = bodyOf(file, form)!;
      const call = () =>
        Reflect.apply(body, module.exports, [module.exports, require, module, file, module.path, linker]);
      const result = isInstalled(file) ? loadPackage(body, call) : call();
      if (isThenable(result)) refuse(`a top-level \`await\` under Jest, in ${relative(this.#options.rootDir, file)},`);
    } catch (error) {
      registry.delete(file);
      throw error;
    }
    return Object.assign(module, { loaded: true });
  }
}
