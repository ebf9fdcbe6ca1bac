// Which file or built-in module a request names.

import { type Form, bodyOnDisk, codeHere, locate, urlOf } from './gates.ts';
import { coded } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';
import { fs } from '../fs/fs.ts';
import { isWritten, refuseWritten, writtenModule } from '../fs/fs-modules.ts';
import { path } from '../path/path.ts';
import { fileURLToPath } from '../url/url.ts';

// A test may replace these.
const { parse, stringify } = JSON;
const { Function } = globalThis;
export const { existsSync, readFileSync, readdirSync } = fs;
export const { basename, dirname, extname, isAbsolute, join, relative, resolve } = path;

/** As `checker/loopcheck/src/load/locate.rs` reads them. */
export interface Rules {
  conditions: string[];
  extensions: string[];
  mainFields: string[];
  modules: string[];
  findsTypescript: boolean;
  readsTsconfig: boolean;
  findsBuiltIns?: boolean;
}

export interface Found {
  path: string;
}

export const REQUIRE: Rules = {
  conditions: ['node', 'module-sync', 'require'],
  extensions: ['.js', '.json', '.node'],
  mainFields: ['main'],
  modules: ['node_modules'],
  findsTypescript: false,
  readsTsconfig: false,
};
export const IMPORT: Rules = { ...REQUIRE, conditions: ['node', 'module-sync', 'import'] };
export const WITH_TYPESCRIPT = {
  extensions: ['.js', '.json', '.node', '.ts', '.tsx', '.mjs', '.cjs', '.mts', '.cts', '.jsx'],
  findsTypescript: true,
};

/** Node has these only with their `node:`. */
const PREFIXED = ['test', 'test/reporters', 'sea', 'sqlite', 'ffi'];

/** How to load each of Node's modules, and how Node's own `import()` is reached. The entry gives them. */
export const host = {
  builtIns: {} as Record<string, () => any>,
  import: (_path: string): Promise<any> => refuse('`import()` before the runner has started'),
};

/** The name without `node:`, if it is that of a built-in module. */
export function builtInName(request: string): string | undefined {
  const name = request.replace(/^node:/, '');
  return Object.hasOwn(host.builtIns, name) && (name !== request || !PREFIXED.includes(name)) ? name : undefined;
}

/** The same for a request, which a package's `imports` may map to one. */
export function builtInFor(from: string, request: string): string | undefined {
  const mapped = request.startsWith('#') ? findIfAny(from, request, { ...REQUIRE, findsBuiltIns: true }) : undefined;
  return builtInName(mapped?.path ?? request);
}

export const builtInNames = () =>
  Object.keys(host.builtIns).map(name => (PREFIXED.includes(name) ? `node:${name}` : name));

export const isInstalled = (file: string) => file.includes('/node_modules/');
export const isRelative = (request: string) => /^(\.\.?(\/|$)|\/)/.test(request);

function ask(from: string, request: string, rules: Rules): Found | { code: string; message: string } {
  const name = request.startsWith('file:') ? fileURLToPath(request) : request;
  const mayBeWritten = isAbsolute(name) || (isRelative(name) && !isInstalled(from));
  const path = mayBeWritten && writtenModule(resolve(dirname(from), name), rules.extensions);
  return path ? { path } : parse(locate(stringify({ from, request: name, rules })));
}

export const compileBody = (text: string) =>
  new Function('exports', 'require', 'module', '__filename', '__dirname', text.replace(/^#!/, '//')) as Callback;

/** What the runner's configuration says of JSX. */
export const transpiling = { jsx: {} };

/** The function that runs a file. A native ES module has none. */
export function bodyOf(file: string, form: Form): Callback | undefined {
  if (isInstalled(file) || !isWritten(file))
    return bodyOnDisk(form === 'native' || form === 'plain' ? file : `${file}\0${stringify(transpiling.jsx)}`, form);
  const text: string = readFileSync(file, 'utf8');
  if (extname(file) === '.json') return (_exports, _require, module) => (module.exports = parse(text));
  const isCommonJs = /\.c?js$/.test(file) && form !== 'vite' && !/\b(import|export)\b/.test(text);
  return isCommonJs ? compileBody(text) : refuseWritten(file);
}

export function findIfAny(from: string, request: string, rules: Rules): Found | undefined {
  const answer = ask(from, request, rules);
  return 'path' in answer ? answer : undefined;
}

export function find(from: string, request: string, rules: Rules): Found {
  const answer = ask(from, request, rules);
  if ('path' in answer) return answer;
  if (answer.code !== 'MODULE_NOT_FOUND') throw coded(Error, answer.code, answer.message);
  throw Object.assign(ofNode(new Error(`Cannot find module '${request}' from '${from}'`)), { code: answer.code });
}

/** A package that the project has by way of these others, as it must if its packages are not hoisted. */
export function findPackage(root: string, way: string[], name: string, rules = REQUIRE): string | undefined {
  const step = (from: string, next: string) => findIfAny(from, `${next}/package.json`, REQUIRE)?.path ?? from;
  return findIfAny(way.reduce(step, join(root, 'package.json')), name, rules)?.path;
}

/** What `read` makes of a file's text. A parser's error does not say which file it is of. */
export function readWith(file: string, format: string, read: (text: string) => any): any {
  const text: string = readFileSync(file, 'utf8');
  try {
    return read(text.replace(/^\uFEFF/, ''));
  } catch (error: any) {
    throw new SyntaxError(`${file} is not valid ${format}: ${error.message}`);
  }
}

export const readJson = (file: string) => readWith(file, 'JSON', parse);

/** The first number of an installed package's version. */
export function majorVersion(root: string, way: string[], name: string): number | undefined {
  const manifest = findPackage(root, way, `${name}/package.json`);
  return manifest ? parseInt(readJson(manifest).version) : undefined;
}

/** The file whose code has called the runner. */
export function callingFile(place = codeHere()): string {
  return fileURLToPath(urlOf(place));
}
