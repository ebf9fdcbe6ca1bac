// Vitest's module system: the project's files run as async functions whose imports can be mocked, and packages as in Node.

import { createRequire, importFile } from './commonjs.ts';
import type { Job } from './job.ts';
import { type Box, Linker, builtIn, namespaceOf, namespaces } from './linker.ts';
import {
  IMPORT,
  type Rules,
  basename,
  builtInFor,
  dirname,
  extname,
  find,
  findIfAny,
  isInstalled,
  bodyOf,
} from './resolve.ts';
import { isRelative, join, readFileSync, readJson, relative, resolve } from './resolve.ts';
import { runWith } from '../async_hooks/context.ts';
import { type Callback, context, refuse, startIo } from '../internal/natives.ts';

const { Promise } = globalThis;

const STYLES = /\.(css|less|sass|scss|styl|stylus|pcss|postcss)$/;
const ASSETS = /\.(a?png|jpe?g|gif|svg|ico|webp|avif|mp[34]|webm|ogg|wav|woff2?|eot|[ot]tf|pdf|txt)$/;
/** The key, in an asynchronous context, of the modules and mocks whose loading has led there. */
const CHAIN = {};

/** What `vi.resetModules` empties, and `vi.dynamicImportSettled` looks at. */
interface Entry {
  promise?: Promise<Box>;
  exports?: unknown;
  evaluated?: boolean;
  importers: Set<unknown>;
}

/** A function gives the mock. Without one it is in `__mocks__`, or is made of the real module. */
export interface Mock {
  factory?: Callback;
  spies?: boolean;
}

const chain = () => (context()?.get(CHAIN) ?? []) as string[];

function moduleOf(members: object): Box {
  namespaces.add(members);
  return [members];
}

export class ViteModules {
  #job: Job;
  #rules: Rules;
  #meta: object;
  #automock: (exports: unknown, spies: boolean) => object;
  entries = new Map<string, Entry>();
  mocks = new Map<string, Mock>();

  constructor(job: Job, env: object, automock: (exports: unknown, spies: boolean) => object) {
    [this.#job, this.#meta, this.#automock] = [job, { env }, automock];
    this.#rules = {
      ...IMPORT,
      conditions: ['node', 'import', 'development', ...job.options.conditions],
      extensions: job.options.extensions ?? ['.mjs', '.js', '.mts', '.ts', '.jsx', '.tsx', '.json'],
      findsTypescript: true,
      readsTsconfig: job.readsTsconfig === true,
    };
  }

  #aliased(request: string): string {
    for (const { name, source, flags, replacement } of this.#job.options.aliases) {
      const pattern = name ?? new RegExp(source, flags);
      const matches = name
        ? request === name || request.startsWith(name.endsWith('/') ? name : `${name}/`)
        : pattern.test(request);
      if (matches) return request.replace(pattern, replacement);
    }
    return request;
  }

  /** A file, with its query, or `node:` and a name. A module that is not there can still be mocked, so it has a key too. */
  keyOf(from: string, given: string, mustExist: boolean): string {
    const request = this.#aliased(given);
    if (builtInFor(from, request)) return `node:${builtInFor(from, request)}`;
    const ofRoot = request.startsWith('/') || request !== given ? join(this.#job.root, request) : request;
    const found = findIfAny(from, request, this.#rules) ?? findIfAny(from, ofRoot, this.#rules);
    const name = isRelative(request) ? resolve(dirname(from), request) : request;
    return found?.path ?? (!mustExist || this.mocks.has(name) ? name : find(from, request, this.#rules).path);
  }

  async load(from: string, request: string): Promise<Box> {
    const key = this.keyOf(from, request, true);
    const mock = this.mocks.get(key);
    return mock && !chain().includes(`mock:${key}`) ? this.loadMock(key, request, mock) : this.loadActual(key);
  }

  /** A module that is new comes from Vite's server, or from the disk. */
  async import(from: string, request: string): Promise<unknown> {
    const key = this.keyOf(from, request, true);
    const isNew =
      !key.startsWith('node:') && !this.entries.get(key)?.promise && !this.entries.get(`mock:${key}`)?.promise;
    const entry = `import:${key}`;
    const loaded = new Promise<void>(resolve =>
      isNew ? startIo(`the import of ${request}`, resolve) : resolve(),
    ).then(() => this.load(from, request));
    this.entries.set(entry, { promise: loaded, importers: new Set() });
    try {
      return namespaceOf((await loaded)[0], 'vite');
    } finally {
      this.entries.delete(entry);
    }
  }

  #once(key: string, evaluate: (entry: Entry) => Promise<Box>): Promise<Box> | Box {
    const known = this.entries.get(key);
    // In a cycle, the module is taken as far as it has come.
    if (known?.promise && (known.evaluated || !chain().includes(key))) return known.promise;
    if (known?.exports && chain().includes(key)) return [known.exports];
    const entry: Entry = { importers: new Set() };
    this.entries.set(key, entry);
    return (entry.promise = runWith(CHAIN, [...chain(), key], () => evaluate(entry)).finally(
      () => (entry.evaluated = true),
    ));
  }

  loadActual(key: string): Promise<Box> | Box {
    const [file, query] = key.split('?');
    if (key.startsWith('node:')) return [builtIn(key.slice('node:'.length))];
    if (query === 'raw') return moduleOf({ default: readFileSync(file, 'utf8') });
    if (query === 'url' || ASSETS.test(file)) return moduleOf({ default: `/${relative(this.#job.root, file)}` });
    if (STYLES.test(file))
      return moduleOf({
        default: file.includes('.module.') ? new Proxy({}, { get: (_, name) => `_${String(name)}_` }) : '',
      });
    if (query !== undefined) refuse(`importing a module with the query \`?${query}\``);
    if (isInstalled(file) && /\.[cm]?js$/.test(file)) return importFile(file, true);
    return this.#once(key, async entry =>
      extname(file) === '.json' ? moduleOf({ ...readJson(file), default: readJson(file) }) : this.#run(file, entry),
    );
  }

  async #run(file: string, entry: Entry): Promise<Box> {
    const module = { exports: (entry.exports = Object.create(null)) };
    const linker = new Linker(file, module.exports, 'vite', {
      load: request => this.load(file, request),
      import: request => this.import(file, request),
      meta: { ...this.#meta, glob: () => refuse('`import.meta.glob`') },
    });
    await bodyOf(file, 'vite')!(module.exports, createRequire(file), module, file, dirname(file), linker);
    return [module.exports];
  }

  loadMock(key: string, request: string, { factory, spies }: Mock): Promise<Box> | Box {
    return this.#once(`mock:${key}`, async () => {
      if (factory) return moduleOf(strictly(await factory(), request));
      const isPackage = key.startsWith('node:') || isInstalled(key) || !key.startsWith('/');
      const beside = isPackage
        ? join(this.#job.root, '__mocks__', request.replace(/^node:/, ''))
        : join(dirname(key), '__mocks__', basename(key));
      const manual = spies
        ? undefined
        : findIfAny(this.#job.file, beside, { ...this.#rules, extensions: [...this.#rules.extensions, '.cjs'] });
      if (manual) return this.loadActual(manual.path);
      return moduleOf(this.#automock(namespaceOf((await this.loadActual(key))[0], 'vite'), spies === true));
    });
  }
}

/** What a factory has left out is an error to use. */
function strictly(exports: any, request: string): object {
  if (typeof exports !== 'object' || exports === null || Array.isArray(exports))
    throw new TypeError(`[vitest] vi.mock("${request}", factory?: () => unknown) is not returning an object.`);
  return new Proxy(exports, {
    get(target, name) {
      if (name in target || typeof name === 'symbol' || name === 'then' || name === '__esModule') return target[name];
      throw new Error(
        `[vitest] No "${name}" export is defined on the "${request}" mock. Did you forget to return it from "vi.mock"?`,
      );
    },
  });
}
