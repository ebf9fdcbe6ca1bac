// Node's CommonJS loader, with the parts that test tools reach into: `require.cache`, `require.extensions`, `Module._load`.
// https://nodejs.org/api/modules.html

import { isThenable } from './attempt.ts';
import { type Form, setCommonJsLoader } from './gates.ts';
import { type Box, type Importer, Linker, builtIn, namespaceOf } from './linker.ts';
import {
  IMPORT,
  REQUIRE,
  type Rules,
  builtInFor,
  builtInName,
  builtInNames,
  dirname,
  extname,
  find,
} from './resolve.ts';
import { bodyOf, compileBody, findIfAny, host, isAbsolute, isInstalled, join, readFileSync } from './resolve.ts';
import { loadPackage } from './probes.ts';
import { invalidValue, requireType } from '../internal/errors.ts';
import { type Callback, lacks, refuse, requireFrom } from '../internal/natives.ts';
import { fileURLToPath } from '../url/url.ts';

const { Promise } = globalThis;

/** How the runner has set the loader up. */
export const loading = {
  formOf: (_file: string): Form => 'native',
  /** What it changes of the rules by which this file finds others. */
  rulesFor: (_from: string): Partial<Rules> => ({}),
  /** What stands in for a package, if anything does. */
  provide: (_request: string, _from: string): Box | undefined => undefined,
  /** Runs a file. */
  around: <T>(_file: string, run: () => T): T => run(),
  /** What a lowered file gets for a module that it imports. */
  adapt: (exports: any, _from: string): unknown => exports,
  /** The file that Node was started with. */
  main: undefined as string | undefined,
};

/** The promises of the lowered modules that have a top-level `await`. */
const evaluations = new WeakMap<object, PromiseLike<unknown>>();

export const Module: any = function Module(this: any, id = '', parent?: any) {
  Object.assign(this, { id, path: dirname(id), exports: {}, filename: null, loaded: false, children: [], paths: [] });
  Object.defineProperty(this, 'parent', { value: parent, writable: true, configurable: true });
  parent?.children?.push(this);
};

function nodeModulePaths(folder: string): string[] {
  const own = folder.endsWith('/node_modules') ? [] : [join(folder, 'node_modules')];
  return folder === dirname(folder) ? own : [...own, ...nodeModulePaths(dirname(folder))];
}

function resolveFilename(request: string, parent: any, _isMain?: boolean, options?: { paths?: string[] }): string {
  if (builtInName(request)) return request;
  const from = parent?.filename ?? join(fileOfRunner(), 'index.js');
  if (builtInFor(from, request)) return `node:${builtInFor(from, request)}`;
  const rules = { ...REQUIRE, ...loading.rulesFor(from) };
  rules.extensions = [...new Set([...rules.extensions, ...Object.keys(Module._extensions)])];
  const found = options?.paths?.map(folder => findIfAny(join(folder, 'index.js'), request, rules)).find(Boolean);
  return (found ?? find(from, request, rules)).path;
}

const fileOfRunner = () => builtIn('process').cwd();

function load(request: string, parent?: any): unknown {
  const provided = loading.provide(request, parent?.filename ?? '');
  if (provided) return provided[0];
  const file = Module._resolveFilename(request, parent, false);
  const name = builtInName(file);
  if (name && (file !== name || !Module._cache[file])) return builtIn(name);
  return loadFile(file, parent).exports;
}

export function loadFile(file: string, parent?: any): any {
  const known = Module._cache[file];
  if (known) return known;
  const module = (Module._cache[file] = new Module(file, parent));
  if (file === loading.main) Object.assign((builtIn('process').mainModule = module), { id: '.', parent: null });
  try {
    module.load(file);
  } catch (error) {
    delete Module._cache[file];
    throw error;
  }
  return module;
}

function makeRequire(module: any): Callback {
  const resolve = (request: string, options?: object) => Module._resolveFilename(request, module, false, options);
  resolve.paths = (request: string) => (builtInName(request) ? null : module.paths);
  const members = { resolve, main: Module._cache[loading.main!], extensions: Module._extensions, cache: Module._cache };
  return Object.assign((request: string) => module.require(request), members);
}

/** A file that `import` asks for, as a plain module finds it. */
export function importFile(file: string, waits: boolean): Box | Promise<Box> {
  const module = loadFile(file);
  const evaluation = evaluations.get(module);
  if (evaluation && !waits) refuse(`a top-level \`await\` in \`${file}\`, which a package without one imports,`);
  return evaluation ? Promise.resolve(evaluation).then((): Box => [module.exports]) : [module.exports];
}

function importerOf(module: any, form: Form): Importer {
  const from = module.filename;
  function load(request: string, waits: boolean): Box | Promise<Box> {
    if (form !== 'plain') return [module.require(request)];
    const name = builtInFor(from, request);
    const box =
      loading.provide(request, from) ?? (name ? [builtIn(name)] : importFile(find(from, request, IMPORT).path, waits));
    return Array.isArray(box) ? [loading.adapt(box[0], from)] : box;
  }
  return { load, import: async request => namespaceOf((await load(request, true))[0], form) };
}

function run(module: any, file: string): void {
  const form = extname(file) === '.json' ? 'native' : loading.formOf(file);
  const body = bodyOf(file, form);
  if (!body) return void (module.exports = requireFrom(0, file));
  const linker = form === 'native' ? undefined : new Linker(file, module.exports, form, importerOf(module, form));
  const values = [module.exports, makeRequire(module), module, file, dirname(file), linker];
  const call = () => Reflect.apply(body, module.exports, values);
  const result = loading.around(file, () => (isInstalled(file) ? loadPackage(body, call) : call()));
  if (linker && isThenable(result)) evaluations.set(module, result);
}

/** A hook that has changed the text hands it over here. */
function compile(this: any, text: string, file: string): unknown {
  if (text === readFileSync(file, 'utf8')) return run(this, file);
  return compileBody(text).call(this.exports, this.exports, makeRequire(this), this, file, dirname(file));
}

Object.assign(Module.prototype, {
  _compile: compile,
  require(this: any, request: string) {
    requireType(request, 'string', 'id');
    return Module._load(request, this, false);
  },
  load(this: any, file: string) {
    Object.assign(this, { filename: file, paths: nodeModulePaths(dirname(file)) });
    (Module._extensions[extname(file)] ?? Module._extensions['.js'])(this, file);
    this.loaded = true;
  },
});

export function createRequire(given: string | URL): Callback {
  const file = given instanceof URL || String(given).startsWith('file:') ? fileURLToPath(given) : given;
  if (typeof file !== 'string' || !isAbsolute(file))
    throw invalidValue('filename', given, 'must be a file URL object, file URL string, or absolute path string');
  const filename = file.endsWith('/') ? `${file}index.js` : file;
  return makeRequire(Object.assign(new Module(filename), { filename, paths: nodeModulePaths(dirname(filename)) }));
}

const WRAPPER = ['(function (exports, require, module, __filename, __dirname) { ', '\n});'];

Object.assign(Module, {
  Module,
  createRequire,
  isBuiltin: (name: string) => builtInName(name) !== undefined,
  globalPaths: [],
  _cache: Object.create(null),
  _load: load,
  _resolveFilename: resolveFilename,
  _nodeModulePaths: nodeModulePaths,
  _extensions: {
    __proto__: null,
    '.js': (module: any, file: string) =>
      module._compile === compile ? run(module, file) : module._compile(readFileSync(file, 'utf8'), file),
    '.json': run,
    '.node': (_: unknown, file: string) => refuse(`${file}: a native addon`),
  },
  wrap: (text: string) => WRAPPER[0] + text + WRAPPER[1],
});
Object.defineProperty(Module, 'builtinModules', { get: builtInNames, enumerable: true, configurable: true });
lacks(
  Module,
  'module.',
  `_pathCache _findPath _resolveLookupPaths syncBuiltinESMExports registerHooks runMain register constants enableCompileCache
  findPackageJSON flushCompileCache getCompileCacheDir stripTypeScriptTypes findSourceMap SourceMap getSourceMapsSupport
  setSourceMapsSupport wrapper`,
);

setCommonJsLoader(file => loadFile(file).exports);

/** Loads a file as `node` or a runner without a module system of its own does. */
export async function importNatively(file: string): Promise<Box> {
  const form = loading.formOf(file);
  if (form !== 'native' || bodyOf(file, form)) return importFile(file, true);
  return [await host.import(file)];
}
