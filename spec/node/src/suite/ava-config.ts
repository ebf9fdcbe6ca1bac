// AVA's configuration. https://github.com/avajs/ava/blob/main/docs/06-configuration.md

import { evaluate, firstFile, withEndings } from './config-file.ts';
import { matcher } from './globs.ts';
import { type Project, type Setting, listOf, requireKnown } from './job.ts';
import { limitOf } from './mocha-interface.ts';
import { NODE_INERT, NODE_VALUES } from './plain-config.ts';
import { commandOf, parseFlags, splitSetup } from './scripts.ts';

export interface Options {
  timeout: number | null;
  serial: boolean;
  snapshotDir?: string;
  failWithoutAssertions: boolean;
}

const KNOWN = `_ files extensions require timeout serial failWithoutAssertions environmentVariables nodeArguments concurrency failFast
  fail-fast verbose tap cache workerThreads watchMode ignoredByWatcher snapshotDir utilizeParallelBuilds sortTestFiles`;
const USUAL = ['test', '{src,source}/test', '**/test-*', '**/*.spec', '**/*.test', '**/{test,tests,__tests__}/**/*'];
const HELPERS = [
  '!**/_*',
  '!**/_!(_tests__)/**',
  '!**/{test,tests}/**/{helper,helpers,fixture,fixtures}/**',
  '!**/__{helper,fixture}?(s)__/**',
];

export async function configureAva({ root, manifest }: Project): Promise<Setting<Options>> {
  const command = commandOf(manifest, word => word === 'ava');
  const flags = parseFlags(command?.words ?? [], 'timeout concurrency', {
    s: 'serial',
    T: 'timeout',
    c: 'concurrency',
    v: 'verbose',
  });
  const file = firstFile(root, withEndings('ava.config', 'js cjs mjs'));
  const given = file ? await evaluate(file) : (manifest.ava ?? {});
  const config = { ...(typeof given === 'function' ? await given({ projectDir: root }) : given) };
  for (const [name, [value]] of Object.entries(flags)) if (name !== '_') config[name] = value;
  requireKnown(config, KNOWN, "AVA's configuration");
  const ofNode = parseFlags(config.nodeArguments ?? [], NODE_VALUES, { r: 'require' });
  requireKnown(ofNode, `_ require import loader ${NODE_INERT}`, "AVA's `nodeArguments`");

  const { extensions = ['cjs', 'mjs', 'js'] } = config;
  const endings = `{${Array.isArray(extensions) ? extensions : Object.keys(extensions)},}`;
  const own = flags._.length > 0 ? flags._ : listOf<string>(config.files);
  const globs = own.some(glob => !glob.startsWith('!')) ? own : [...USUAL.map(stem => `${stem}.${endings}`), ...own];
  const [isNamed, isCode] = [
    matcher([...globs, ...HELPERS.slice(0, own.length > 0 ? 1 : 4)], root),
    matcher([`**/*.${endings}`], root),
  ];
  const first = [...['require', 'import', 'loader'].flatMap(name => ofNode[name] ?? []), ...listOf(config.require)];
  const job = {
    env: { NODE_ENV: 'test', ...command?.env, ...config.environmentVariables },
    ...splitSetup(
      first.map(it => listOf(it)[0]),
      manifest,
    ),
    options: {
      timeout: limitOf(config.timeout ?? '10s'),
      serial: Boolean(config.serial),
      snapshotDir: config.snapshotDir,
      failWithoutAssertions: config.failWithoutAssertions !== false,
    },
  };
  return { finds: path => isNamed(path) && isCode(path), jobFor: () => job };
}
