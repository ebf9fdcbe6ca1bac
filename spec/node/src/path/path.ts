// `node:path`, for POSIX. https://nodejs.org/api/path.html

import { requireObject, requireType } from '../internal/errors.ts';
import { lacks, process } from '../internal/natives.ts';

function isAbsolute(path: string): boolean {
  requireType(path, 'string', 'path');
  return path.startsWith('/');
}

/** The names along a path, with `.` and `..` worked out. */
function namesOf(path: string): string[] {
  const [names, isRooted] = [[] as string[], isAbsolute(path)];
  for (const name of path.split('/')) {
    if (name === '..' && names.length > 0 && names.at(-1) !== '..') names.pop();
    else if (name !== '' && name !== '.' && !(name === '..' && isRooted)) names.push(name);
  }
  return names;
}

function normalize(path: string): string {
  const [inner, end] = [namesOf(path).join('/'), path.endsWith('/') ? '/' : ''];
  return isAbsolute(path) ? `/${inner}${inner && end}` : `${inner || '.'}${end}`;
}

function join(...paths: string[]): string {
  paths.forEach(isAbsolute);
  return normalize(paths.filter(Boolean).join('/'));
}

const isResolved = (path: string) =>
  path[0] === '/' && !(path.includes('/.') || path.includes('//') || path.endsWith('/'));

function resolve(...paths: string[]): string {
  // `fs` asks this of each path several times.
  if (paths.length === 1 && typeof paths[0] === 'string' && isResolved(paths[0])) return paths[0];
  paths.forEach((path, index) => requireType(path, 'string', `paths[${index}]`));
  const start = paths.findLastIndex(isAbsolute);
  return `/${namesOf((start < 0 ? [process.cwd(), ...paths] : paths.slice(start)).join('/')).join('/')}`;
}

function relative(from: string, to: string): string {
  const [up, down] = [from, to].map(path => namesOf(resolve(path)));
  while (up.length > 0 && up[0] === down[0]) [up, down].forEach(names => names.shift());
  return [...up.map(() => '..'), ...down].join('/');
}

function parse(path: string) {
  const root = isAbsolute(path) ? '/' : '';
  const trimmed = path.endsWith('/') ? path.replace(/\/+$/, '') : path;
  const slash = trimmed.lastIndexOf('/');
  const base = trimmed.slice(slash + 1);
  const dot = base === '..' ? -1 : base.lastIndexOf('.');
  const ext = dot > 0 ? base.slice(dot) : '';
  return {
    root,
    dir: slash > 0 ? trimmed.slice(0, slash) : root,
    base,
    ext,
    name: base.slice(0, base.length - ext.length),
  };
}

function format(parts: Partial<ReturnType<typeof parse>>): string {
  requireObject(parts, 'pathObject');
  const { root = '', dir, base, name = '', ext = '' } = parts;
  const file = base || `${name}${ext && !ext.startsWith('.') ? '.' : ''}${ext}`;
  return dir && dir !== root ? `${dir}/${file}` : `${root}${file}`;
}

function basename(path: string, suffix = ''): string {
  requireType(suffix, 'string', 'suffix');
  const { base } = parse(path);
  return base.endsWith(suffix) && (base !== suffix || path === suffix)
    ? base.slice(0, base.length - suffix.length)
    : base;
}

export const path = {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  toNamespacedPath: (path: string) => path,
  dirname: (path: string) => parse(path).dir || '.',
  basename,
  extname: (path: string) => parse(path).ext,
  format,
  parse,
  sep: '/',
  delimiter: ':',
};

lacks(Object.assign(path, { posix: path }), 'path.', 'win32 matchesGlob _makeLong');
