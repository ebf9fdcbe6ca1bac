// Which runner each file has, and what its configuration says. `checker/loopcheck/src/suite/project.rs` asks.

import { configureAva } from './ava-config.ts';
import { describe } from './cases.ts';
import { configureJest } from './jest-config.ts';
import { type Project, type RunnerName, type Setting, Unsupported } from './job.ts';
import { configureMocha } from './mocha-config.ts';
import { configureNode, configureTape } from './plain-config.ts';
import { existsSync, findIfAny, join, readFileSync, readJson, readdirSync, REQUIRE } from './resolve.ts';
import { commandOf } from './scripts.ts';
import { configureVitest } from './vitest-config.ts';

export interface Question extends Omit<Project, 'manifest'> {
  runner: RunnerName | null;
  /** The files that were given by name. */
  named: string[];
}

const CONFIGURE: Record<RunnerName, (project: Project) => Setting | Promise<Setting>> = {
  vitest: configureVitest,
  jest: configureJest,
  mocha: configureMocha,
  node: configureNode,
  tape: configureTape,
  ava: configureAva,
};
const RUNNERS = Object.keys(CONFIGURE) as RunnerName[];

const IMPORTED: Record<string, RunnerName> = {
  vitest: 'vitest',
  '@jest/globals': 'jest',
  'node:test': 'node',
  tape: 'tape',
  ava: 'ava',
  mocha: 'mocha',
};
const OTHERS = 'tap uvu jasmine qunit bun:test @playwright/test @hapi/lab brittle cypress karma'.split(' ');
const REQUESTS = /(?:(?:^|;)\s*import\b[^'"();]*|\brequire\s*\(\s*)['"]([\w@/:-]+)['"]/gm;

const requestsOf = (file: string) =>
  Array.from((readFileSync(file, 'utf8') as string).matchAll(REQUESTS), match => match[1]);

/** Those that the project shows signs of, the surest first. */
function runnersOf({ root, manifest }: Project): RunnerName[] {
  const names: string[] = readdirSync(root);
  const isStarted = (runner: RunnerName) =>
    commandOf(manifest, (word, words) =>
      runner === 'node' ? word === 'borp' || words.includes('--test') : word === runner || word === `_${runner}`,
    );
  const isConfigured = (runner: RunnerName) =>
    runner !== 'node' &&
    (manifest[runner] ||
      names.some(name => new RegExp(`^(${runner}\\.(config|workspace)|\\.${runner}rc)\\.`).test(name)));
  const isListed = (runner: RunnerName) =>
    runner !== 'node' && (manifest.devDependencies?.[runner] ?? manifest.dependencies?.[runner]);
  return [...new Set([isStarted, isConfigured, isListed].flatMap(test => RUNNERS.filter(test)))];
}

function noRunner({ root, manifest }: Project, requests: string[]): Unsupported {
  const other = OTHERS.find(name => requests.includes(name) || manifest.devDependencies?.[name]);
  if (other) return new Unsupported(`the test runner \`${other}\` is not supported`);
  return new Unsupported(`cannot tell which test runner \`${root}\` has: name one with \`--runner\``);
}

export async function plan({ runner, named, ...rest }: Question): Promise<object[]> {
  const manifestFile = join(rest.root, 'package.json');
  const project: Project = { ...rest, manifest: existsSync(manifestFile) ? readJson(manifestFile) : {} };
  const likely = runner ? [runner] : runnersOf(project);
  const settings = new Map<RunnerName, Setting | Promise<Setting>>();
  const settingOf = async (name: RunnerName) => {
    if (!settings.has(name)) settings.set(name, (async () => CONFIGURE[name](project))());
    return settings.get(name)!;
  };

  /** A file that says nothing of its runner uses the globals of one that has some. */
  function runnerOf(file: string): RunnerName {
    const requests = runner ? [] : requestsOf(file);
    const isThere = (name: RunnerName) => findIfAny(manifestFile, `${name}/package.json`, REQUIRE);
    const own = requests
      .map(request => (Object.hasOwn(IMPORTED, request) ? IMPORTED[request] : undefined))
      .find(Boolean);
    const isOthers = OTHERS.some(name => requests.includes(name));
    const name = own ?? (isOthers ? undefined : (likely[0] ?? (['jest', 'mocha'] as const).find(isThere)));
    if (!name) throw noRunner(project, requests);
    return name;
  }

  const failure = (path: string | null, reason: unknown) => ({
    path,
    error: reason instanceof Unsupported ? reason.message : `the configuration cannot be loaded: ${describe(reason)}`,
  });
  const files = new Set(named);
  const planned: object[] = [];
  for (const name of project.found.length === 0 ? [] : likely.length > 0 ? likely : (['node'] as const)) {
    try {
      const setting = await settingOf(name);
      const isOwn = (file: string) => likely.length < 2 || name === likely[0] || runnerOf(file) === name;
      project.found.filter(file => setting.finds(file) && isOwn(file)).forEach(file => files.add(file));
    } catch (reason) {
      planned.push(failure(null, reason));
    }
  }
  for (const file of [...files].sort()) {
    try {
      const name = runnerOf(file);
      const job = { runner: name, root: project.root, file, ...(await settingOf(name)).jobFor(file) };
      if (job.env.TZ && !/^(Etc\/)?(UTC|GMT)$/.test(job.env.TZ))
        throw new Unsupported(`the time zone \`${job.env.TZ}\` is not supported`);
      planned.push({ path: file, plan: { root: job.root, hasDom: job.hasDom === true, job } });
    } catch (reason) {
      planned.push(failure(file, reason));
    }
  }
  return planned;
}
