// The entry of a program that runs tests. Its job is either to read a configuration, or to run one file.

import { runAva } from './ava.ts';
import { failOnExit, giveUp } from './cases.ts';
import { Module } from './commonjs.ts';
import { stop, takeJob, tell } from './gates.ts';
import { runJest } from './jest.ts';
import type { Job, RunnerName } from './job.ts';
import { builtIn } from './linker.ts';
import { runMocha } from './mocha.ts';
import { provided } from './native.ts';
import { runNodeTest } from './node-test.ts';
import { type Question, plan } from './plan.ts';
import { builtInName, host, majorVersion, transpiling } from './resolve.ts';
import { runTape } from './tape.ts';
import { type Where, describeVite } from './vite-config.ts';
import { runVitest } from './vitest.ts';
import { chdir, cwd } from './working-folder.ts';
import { assume, process, refuse } from '../internal/natives.ts';
import { moduleModule } from '../module/module.ts';
import { type Environment, setUpDom } from '../simulator/simulator.ts';

const RUN: Record<RunnerName, (job: Job) => Promise<void>> = {
  vitest: runVitest,
  jest: runJest,
  mocha: runMocha,
  node: runNodeTest,
  tape: runTape,
  ava: runAva,
};

/** The versions are those that the runner would load. Without one, it is the one that was measured most. */
function environmentOf({ runner, root, options }: Job): Environment {
  const isOwnRealm = runner === 'jest';
  const name = options.environment === 'jsdom' ? 'jsdom' : 'happy-dom';
  const loader = isOwnRealm ? (name === 'jsdom' ? 'jest-environment-jsdom' : '@happy-dom/jest-environment') : 'vitest';
  const own = isOwnRealm
    ? { url: options.testURL, ...options.testEnvironmentOptions }
    : options.environmentOptions?.[name === 'jsdom' ? 'jsdom' : 'happyDOM'];
  const version = majorVersion(root, [loader], name) ?? (name === 'jsdom' ? 26 : 21);
  return { name, version, options: own ?? {}, isOwnRealm };
}

async function perform(job: Job | { plan: Question } | { vite: Where }): Promise<void> {
  // The entry's own frame is to be gone before any place is noted.
  await undefined;
  if ('plan' in job || 'vite' in job) {
    process.env.NODE_ENV = 'plan' in job ? 'test' : 'development';
    tell('answer', JSON.stringify(await ('plan' in job ? plan(job.plan) : describeVite(job.vite))), 0);
    return stop();
  }
  Object.assign(process, {
    chdir,
    cwd,
    getBuiltinModule: (name: string) => builtInName(name) && builtIn(builtInName(name)!),
  });
  Object.assign(process.env, job.env);
  transpiling.jsx = job.jsx ?? {};
  if (job.isInSeveralProjects)
    assume("A file that several of the configuration's projects have is run as the first would run it.");
  if (job.hasDom) setUpDom(environmentOf(job));
  failOnExit();
  await RUN[job.runner](job);
}

export function main(builtIns: typeof host.builtIns, importNatively: typeof host.import): void {
  Object.assign(host, { builtIns: { ...builtIns, module: () => Module }, import: importNatively });
  // An ES module imports the other one.
  Object.assign(moduleModule, Module);
  perform(JSON.parse(takeJob())).catch(giveUp);
}

/** What an ES module gets that imports a runner's package. */
export const provide = (name: string) => provided[name] ?? refuse(`\`${name}\` under another test runner`);
