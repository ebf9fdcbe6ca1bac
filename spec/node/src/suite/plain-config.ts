// The configuration of `node --test` and of tape, which is only a command line.

import { matcher } from './globs.ts';
import { type Project, type Setting, requireKnown } from './job.ts';
import { type Command, commandOf, parseFlags, splitSetup } from './scripts.ts';

const ENDINGS = '{js,cjs,mjs,ts,cts,mts}';
const OF_NODE = [
  `**/*{.test,-test,_test}.${ENDINGS}`,
  `**/test-*.${ENDINGS}`,
  `**/test.${ENDINGS}`,
  `**/test/**/*.${ENDINGS}`,
];

/** The flags of `node` that take a value, and those that change no result. */
export const NODE_VALUES = `require import loader experimental-loader test-reporter test-reporter-destination test-concurrency
  test-timeout test-coverage-include test-coverage-exclude reporter`;
export const NODE_INERT = `no-warnings no-deprecation trace-warnings trace-deprecation enable-source-maps max-old-space-size
  experimental-strip-types experimental-transform-types experimental-vm-modules expose-gc disable-warning`;

function settingOf(
  { root, manifest }: Project,
  command: Command | undefined,
  flags: Record<string, any[]>,
  usual: string[],
): Setting {
  const globs =
    flags._.length > 0 ? flags._.flatMap(glob => [glob, `${glob.replace(/\/$/, '')}/**/*.${ENDINGS}`]) : usual;
  const first = ['require', 'import', 'loader', 'experimental-loader'].flatMap(name => flags[name] ?? []);
  const job = {
    env: command?.env ?? {},
    ...splitSetup(first, manifest),
    options: { timeout: Number(flags['test-timeout']?.[0]) },
  };
  return { finds: matcher(globs, root), jobFor: () => job };
}

/** It starts `node:test` on the files that match its patterns. */
function configureBorp(project: Project, command: Command): Setting {
  const short = { c: 'concurrency', t: 'timeout', r: 'reporter', p: 'pattern', C: 'coverage', T: 'no-typescript' };
  const values = 'concurrency timeout reporter pattern coverage-exclude lines branches functions statements';
  const flags = parseFlags(command.words, values, short);
  requireKnown(
    flags,
    `_ ${values} coverage check-coverage no-timeout no-typescript expose-gc`,
    'the script that starts borp',
  );
  const named = {
    _: [...flags._, ...(flags.pattern ?? [])],
    'test-timeout': flags['no-timeout'] ? [] : (flags.timeout ?? [30_000]),
  };
  return settingOf(project, command, named, [`**/*.test.${ENDINGS}`]);
}

export function configureNode(project: Project): Setting {
  const ofBorp = commandOf(project.manifest, word => word === 'borp');
  if (ofBorp) return configureBorp(project, ofBorp);
  const command = commandOf(project.manifest, (word, words) => /^(node|tsx)$/.test(word) && words.includes('--test'));
  const flags = parseFlags(command?.words ?? [], NODE_VALUES, { r: 'require' });
  const inert = `test test-force-exit experimental-test-coverage test-coverage-lines test-coverage-branches
    test-coverage-functions experimental-test-module-mocks experimental-test-snapshots`;
  requireKnown(flags, `_ ${NODE_VALUES} ${NODE_INERT} ${inert}`, 'the script that starts `node --test`');
  if (commandOf(project.manifest, (word, words) => word === 'tsx' && words[0] === 'tsx'))
    (flags.import ??= []).push('tsx');
  return settingOf(project, command, flags, OF_NODE);
}

export function configureTape(project: Project): Setting {
  const command = commandOf(project.manifest, word => word === 'tape');
  const flags = parseFlags(command?.words ?? [], 'require', { r: 'require' });
  requireKnown(flags, '_ require strict', 'the script that starts tape');
  return settingOf(project, command, flags, [`test.${ENDINGS}`, `{test,tests}/**/*.${ENDINGS}`]);
}
