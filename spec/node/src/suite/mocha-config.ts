// Mocha's options, from the command line, `.mocharc` and `package.json`. https://mochajs.org/#configuring-mocha-nodejs

import { createRequire } from './commonjs.ts';
import { evaluate, firstFile, withEndings } from './config-file.ts';
import { matcher } from './globs.ts';
import { type Project, type Setting, Unsupported, listOf, requireKnown } from './job.ts';
import { NODE_INERT } from './plain-config.ts';
import { existsSync, findPackage, join, readFileSync, readWith, resolve } from './resolve.ts';
import { commandOf, parseFlags, splitSetup } from './scripts.ts';

export interface Options {
  ui: string;
  timeout: unknown;
  grep?: string;
  fgrep?: string;
  invert: boolean;
  /** Whether the process ends with the last test, whatever is pending. */
  exits: boolean;
  /** Files that are loaded before the test file, with the runner's globals. */
  files: string[];
}

const WITH_VALUE = `require import loader timeout ui reporter reporter-option reporter-options slow config spec file extension ignore
  exclude grep fgrep retries globals global jobs opts node-option compilers watch-files watch-extensions`;
const SHORT = {
  r: 'require',
  t: 'timeout',
  u: 'ui',
  R: 'reporter',
  s: 'slow',
  g: 'grep',
  f: 'fgrep',
  i: 'invert',
  b: 'bail',
  c: 'color',
  O: 'reporter-option',
  n: 'node-option',
};
const KNOWN = `_ ${WITH_VALUE} ${NODE_INERT} recursive invert exit no-exit bail color colors no-color no-colors diff inline-diffs full-trace
  forbid-only forbid-pending fail-zero check-leaks parallel sort package watch watch-ignore growl no-timeout no-timeouts $schema`;

async function readOptions(root: string, file?: string): Promise<any> {
  if (!file || !/\.ya?ml$/.test(file)) return file ? evaluate(file) : {};
  const yaml = findPackage(root, ['mocha'], 'js-yaml');
  if (!yaml) throw new Unsupported(`reading \`${file}\` needs Mocha to be installed`);
  return readWith(file, 'YAML', createRequire(yaml)(yaml).load) ?? {};
}

export async function configureMocha({ root, manifest, found }: Project): Promise<Setting<Options>> {
  const command = commandOf(manifest, word => /^(_|ts-)?mocha$/.test(word));
  const given = parseFlags(command?.words ?? [], WITH_VALUE, SHORT);
  const old = resolve(root, given.opts?.[0] ?? 'test/mocha.opts');
  const file = given.config
    ? resolve(root, given.config[0])
    : firstFile(root, withEndings('.mocharc', 'cjs js mjs yaml yml jsonc json'));
  const ofOld = existsSync(old)
    ? parseFlags(readFileSync(old, 'utf8').replace(/^#.*/gm, '').match(/\S+/g) ?? [], WITH_VALUE, SHORT)
    : {};

  // The command line comes first, and lists add up.
  const flags: Record<string, any[]> = {};
  for (const source of [given, await readOptions(root, file), manifest.mocha ?? {}, ofOld])
    for (const [key, value] of Object.entries(source))
      if (value !== false || key === 'timeout')
        (flags[key.replace(/[A-Z]/g, letter => `-${letter.toLowerCase()}`)] ??= []).push(...listOf(value));
  const ofNode = parseFlags(
    (flags['node-option'] ?? []).map(option => `--${option}`),
    '',
  );
  requireKnown(flags, KNOWN, "Mocha's options");
  requireKnown(ofNode, `_ import loader require ${NODE_INERT}`, "Mocha's `node-option`");
  const all = (...names: string[]): string[] =>
    names.flatMap(name => [...(flags[name] ?? []), ...(ofNode[name] ?? [])]);
  const ui = flags.ui?.[0] ?? 'bdd';
  if (ui !== 'bdd' && ui !== 'tdd') throw new Unsupported(`Mocha's interface \`${ui}\` is not supported`);

  const endings = `{${[...all('extension').map(it => it.replace(/^\./, '')), ...(flags.extension ? [] : ['js', 'cjs', 'mjs'])]},}`;
  const below = `${flags.recursive ? '**/' : ''}*.${endings}`;
  const specs = all('_', 'spec').length > 0 ? all('_', 'spec') : ['test'];
  const globs = specs.flatMap(spec => [spec, `${spec}.${endings}`, `${spec.replace(/\/$/, '')}/${below}`]);
  const isSpec = matcher([...globs, ...all('ignore', 'exclude').map(glob => `!${glob}`)], root);

  // Mocha loads all its files into one process, so one without tests is there for the others.
  const hasTests = (path: string) =>
    /\b(describe|context|it|specify|suite|test)(\.\w+)?\s*\(/.test(readFileSync(path, 'utf8'));
  const helpers = found.filter(path => isSpec(path) && !hasTests(path));
  const hooks = [...all('require', 'import', 'loader'), ...all('compilers').map(it => it.replace(/^\w+:/, ''))];
  if (commandOf(manifest, word => word === 'ts-mocha')) hooks.push('ts-node/register');
  const options = {
    ui,
    timeout: flags['no-timeout'] || flags['no-timeouts'] ? 0 : (flags.timeout?.[0] ?? 2000),
    grep: flags.grep?.[0],
    fgrep: flags.fgrep?.[0],
    invert: Boolean(flags.invert),
    exits: Boolean(flags.exit) && !flags['no-exit'],
    files: [...all('file').map(path => join(root, path)), ...helpers],
  };
  const job = { env: command?.env ?? {}, ...splitSetup(hooks, manifest), options };
  return { finds: path => isSpec(path) && !helpers.includes(path), jobFor: () => job };
}
