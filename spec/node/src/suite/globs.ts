// Globs as the runners' own libraries read them, with braces and `?(a|b)`.

import { existsSync, isAbsolute, join, readdirSync, relative } from './resolve.ts';

const TOKENS = /\*\*\/|\/\*\*$|\*\*|[?*+@!]\(|\[[^\]]+\]|\\.|[^]/g;

function toRegExp(glob: string): RegExp {
  /** What closes each group that is open. */
  const closers: string[] = [];
  let braces = 0;
  const open = (start: string, end: string) => (closers.push(end), start);
  const source = glob.replace(TOKENS, token => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '/**') return '(?:/.*)?';
    if (token === '**') return '.*';
    if (token === '!(') return open('(?!(?:', ')(?:[./]|$))[^/]*');
    if (token.endsWith('(') && token[0] !== '\\') return open('(?:', `)${token.slice(0, -1).replace('@', '')}`);
    if (token === ')' && closers.length > 0) return closers.pop()!;
    if (token === '|' && closers.length > 0) return '|';
    if (token === '{') return (braces++, '(?:');
    if (token === '}' && braces > 0) return (braces--, ')');
    if (token === ',' && braces > 0) return '|';
    if (token === '*' || token === '?') return token === '*' ? '[^/]*' : '[^/]';
    return token.length > 1 ? token.replace(/^\[!/, '[^') : token.replace(/\W/, '\\$&');
  });
  return new RegExp(`^${source}$`);
}

/** Whether some glob matches a file, and no later one with a `!` does. Each is absolute, or starts at `root`. */
export function matcher(globs: string[], root: string): (file: string) => boolean {
  const rules = globs.map(given => {
    const isNegated = /^!(?!\()/.test(given);
    const glob = given.slice(Number(isNegated)).replace(/^\.\//, '');
    const own = isAbsolute(glob) && glob.startsWith(root) ? glob.slice(root.length).replace(/^\/+/, '') : glob;
    return { isNegated, isWhole: isAbsolute(own), pattern: toRegExp(own) };
  });
  const start = rules.every(rule => rule.isNegated) && rules.length > 0;
  return file => {
    const name = file.startsWith(`${root}/`) ? file.slice(root.length + 1) : relative(root, file);
    return rules.reduce((is, rule) => (rule.pattern.test(rule.isWhole ? file : name) ? !rule.isNegated : is), start);
  };
}

/** The files and folders below `root` that a glob names. */
export function expand(root: string, glob: string): string[] {
  const [first, ...rest] = glob.split('/');
  const isOpen = /[*?{[(]/.test(first);
  const entries: { name: string; isDirectory(): boolean }[] = isOpen ? readdirSync(root, { withFileTypes: true }) : [];
  const visible = entries.filter(
    entry => !/^(\.|node_modules$)/.test(entry.name) && (rest.length === 0 || entry.isDirectory()),
  );
  const names = isOpen ? visible.map(entry => entry.name).filter(name => toRegExp(first).test(name)) : [first];
  const paths = names.map(name => join(root, name)).filter(existsSync);
  if (rest.length === 0) return paths;
  const below = rest.join('/');
  return first === '**'
    ? [...expand(root, below), ...paths.flatMap(path => expand(path, glob))]
    : paths.flatMap(path => expand(path, below));
}
