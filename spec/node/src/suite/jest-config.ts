// Jest's configuration. https://jestjs.io/docs/configuration

import { asModule, evaluate, firstFile, parseLoosely, withEndings } from './config-file.ts';
import type { Form } from './gates.ts';
import { expand, matcher } from './globs.ts';
import { type Project, type Setting, Unsupported, firstThatFinds, listOf, requireKnown } from './job.ts';
import { type Jsx, joinJsx, jsxOfBabel } from './jsx.ts';
import {
  REQUIRE,
  WITH_TYPESCRIPT,
  dirname,
  existsSync,
  find,
  findIfAny,
  join,
  majorVersion,
  readFileSync,
  readJson,
  resolve,
} from './resolve.ts';
import { commandOf, parseFlags } from './scripts.ts';

/** The keys that the runner reads. */
const FOLLOWED = `rootDir roots automock unmockedModulePathPatterns clearMocks resetMocks restoreMocks resetModules fakeTimers timers globals
  injectGlobals maxConcurrency moduleDirectories moduleFileExtensions modulePaths moduleNameMapper setupFilesAfterEnv snapshotFormat
  snapshotSerializers testTimeout testEnvironmentOptions testURL forceExit`;
const KNOWN = `${FOLLOWED} preset projects setupFiles testEnvironment testMatch testRegex testPathIgnorePatterns modulePathIgnorePatterns
  transform transformIgnorePatterns extensionsToTreatAsEsm testRunner bail cache cacheDirectory ci collectCoverage
  collectCoverageFrom coverage coverageDirectory coveragePathIgnorePatterns coverageProvider coverageReporters coverageThreshold
  forceCoverageMatch detectOpenHandles displayName name errorOnDeprecated maxWorkers notify notifyMode passWithNoTests
  prettierPath reporters runInBand silent slowTestThreshold testResultsProcessor verbose watch watchAll watchman watchPlugins
  watchPathIgnorePatterns workerIdleMemoryLimit workerThreads openHandlesTimeout logHeapUsage colors color no-cache testSequencer
  testLocationInResults showSeed useStderr noStackTrace $schema`;
const TRANSFORMERS: [RegExp, Form][] = [
  [/(^|\/)ts-jest(\/|$)/, 'typescript'],
  [/(^|\/)(babel-jest|esbuild-jest)(\/|$)/, 'babel'],
  [/(^|\/)(@swc\/jest|@swc-node\/jest|@sucrase\/jest-plugin)(\/|$)/, 'strict-babel'],
];
/** Babel's presets and plugins that only bring syntax down to what an engine has. */
const OF_SYNTAX =
  /^(@babel\/)?(babel-)?(preset-)?(env|typescript|react|es20\d\d|current-node-syntax|jest)$|^(@babel\/(plugin-)?|babel-plugin-)?(transform|syntax|proposal)-(?!.*(decorators|flow|remove|inline|define|imports$))|^(babel-plugin-)?(istanbul|annotate-pure-calls|dynamic-import-node)$/;

function pathsToModuleNameMapper(paths: Record<string, string[]>, { prefix = '' } = {}) {
  const pattern = (from: string) => `^${from.replace(/[.+?^$()[\]{}|\\]/g, '\\$&').replace('*', '(.*)')}$`;
  const targets = (all: string[]) =>
    all.map(to => (prefix && !prefix.endsWith('/') ? `${prefix}/` : prefix) + to.replace('*', '$1'));
  return Object.fromEntries(Object.entries(paths).map(([from, to]) => [pattern(from), targets(to)]));
}

const TS_JEST = { transform: { '^.+\\.tsx?$': 'ts-jest' } };
const OF_TS_JEST = ['createDefaultPreset', 'createDefaultEsmPreset', 'createJsWithTsPreset', 'createJsWithBabelPreset'];

function provide(request: string) {
  if (request === 'jest')
    return asModule({
      defineConfig: (it: unknown) => it,
      mergeConfig: (one: object, other: object) => ({ ...one, ...other }),
    });
  if (request === 'jest-config')
    return asModule({
      defaults: {
        moduleFileExtensions: EXTENSIONS,
        testPathIgnorePatterns: ['/node_modules/'],
        moduleDirectories: ['node_modules'],
        coveragePathIgnorePatterns: [],
      },
    });
  if (!/^ts-jest(\/|$)/.test(request)) return;
  return asModule({
    ...Object.fromEntries(OF_TS_JEST.map(name => [name, () => TS_JEST])),
    defaults: TS_JEST,
    jsWithTs: TS_JEST,
    pathsToModuleNameMapper,
  });
}

const EXTENSIONS = ['js', 'mjs', 'cjs', 'jsx', 'ts', 'mts', 'cts', 'tsx', 'json', 'node'];
const USUAL = ['**/__tests__/**/*.?([mc])[jt]s?(x)', '**/?(*.)+(spec|test).?([mc])[jt]s?(x)'];

async function readConfig(folder: string, given?: string): Promise<any> {
  const file = given ?? firstFile(folder, withEndings('jest.config', 'js ts mjs mts cjs cts json'));
  const manifest = join(folder, 'package.json');
  const found = file ? await evaluate(file, provide) : existsSync(manifest) ? readJson(manifest).jest : undefined;
  if (typeof found === 'string') return readConfig(folder, resolve(folder, found));
  const config = (typeof found === 'function' ? await found() : await found) ?? {};
  return { ...config, rootDir: resolve(file ? dirname(file) : folder, config.rootDir ?? '.') };
}

async function withPreset(config: any): Promise<any> {
  const { preset: name, rootDir } = config;
  if (!name) return config;
  const [from, request] = [join(rootDir, 'package.json'), name.replace('<rootDir>', rootDir)];
  const file = () =>
    findIfAny(from, `${request}/jest-preset`, { ...REQUIRE, ...WITH_TYPESCRIPT }) ?? find(from, request, REQUIRE);
  const preset = /^ts-jest(\/|$)/.test(name) ? TS_JEST : await evaluate(file().path, provide);
  const joined = ['setupFiles', 'setupFilesAfterEnv'].map(key => [
    key,
    [...(preset[key] ?? []), ...(config[key] ?? [])],
  ]);
  const merged = ['moduleNameMapper', 'transform', 'globals'].map(key => [
    key,
    { ...config[key], ...preset[key], ...config[key] },
  ]);
  return { ...preset, ...config, ...Object.fromEntries([...joined, ...merged]) };
}

/** Refuses what Babel would do beside lowering syntax. */
async function readBabel(root: string, manifest: any): Promise<{ form: Form; jsx: Jsx }> {
  const file = firstFile(root, [
    ...withEndings('babel.config', 'js cjs mjs json'),
    '.babelrc',
    ...withEndings('.babelrc', 'js cjs json'),
  ]);
  const found = !file ? manifest.babel : file.endsWith('.babelrc') ? parseLoosely(file) : await evaluate(file);
  const cache = Object.assign(() => {}, { using() {}, forever() {}, never() {}, invalidate() {} });
  const env = (wanted?: any) =>
    wanted === undefined ? 'test' : typeof wanted === 'function' ? wanted('test') : listOf(wanted).includes('test');
  const config =
    typeof found === 'function'
      ? found({ cache, env, caller: (ask: any) => ask({ name: 'babel-jest' }), assertVersion() {} })
      : found;
  const parts = [config, config?.env?.test, ...(config?.overrides ?? [])].flatMap(part => [
    ...(part?.presets ?? []),
    ...(part?.plugins ?? []),
  ]);
  const names = parts
    .filter(Boolean)
    .map(part => listOf<any>(part)[0])
    .map(it => (typeof it === 'string' ? it : 'a function'));
  const odd = names
    .map(name => name.replace(/^.*node_modules\/((@[^/]+\/)?[^/]+).*/, '$1'))
    .find(name => !OF_SYNTAX.test(name));
  if (odd) throw new Unsupported(`Babel's plugin or preset \`${odd}\` is not supported`);
  const ofJsx = parts.filter(Boolean).find((_, index) => /(preset-|^|\/)react$|react-jsx$/.test(names[index]));
  return {
    form: names.some(name => /\b(env|es2015|commonjs)\b/.test(name)) ? 'strict-babel' : 'babel',
    jsx: ofJsx
      ? joinJsx({ isClassic: (majorVersion(root, [], '@babel/core') ?? 7) < 8 }, jsxOfBabel(listOf<any>(ofJsx)[1]))
      : { refusal: "JSX is not supported here, since Babel's configuration has no preset for it" },
  };
}

function jsxOfSwc(root: string, given: any): Jsx {
  const file = firstFile(root, ['.swcrc']);
  return jsxOfBabel((given ?? (file && parseLoosely(file)))?.jsc?.transform?.react);
}

async function settingOf(
  given: any,
  { root, manifest, mocks }: Project,
  env: Record<string, string>,
): Promise<Setting> {
  const whole = await withPreset(given);
  const { rootDir } = whole;
  const config = JSON.parse(JSON.stringify(whole).replaceAll('<rootDir>', JSON.stringify(rootDir).slice(1, -1)));
  requireKnown(config, KNOWN, "Jest's configuration");
  if (config.testRunner && !config.testRunner.includes('circus'))
    throw new Unsupported(`Jest's \`testRunner\` \`${config.testRunner}\` is not supported`);

  const transforms = Object.entries<any>(config.transform ?? { '\\.[jt]sx?$': 'babel-jest' }).map(
    ([pattern, value]) => {
      const [name, given] = listOf<any>(value);
      const form = TRANSFORMERS.find(([known]) => known.test(name))?.[1];
      return { pattern, name: name as string, form, jsx: name.includes('swc') ? jsxOfSwc(root, given) : {} };
    },
  );
  for (const transform of transforms.filter(({ name }) => name.includes('babel-jest')))
    Object.assign(transform, await readBabel(root, manifest));

  const anyOf = (patterns: unknown) => (file: string) =>
    listOf(patterns as string[]).some(pattern => new RegExp(pattern).test(file));
  const roots: string[] = (config.roots ?? ['.']).map((folder: string) => resolve(rootDir, folder));
  const isInRoots = (file: string) =>
    roots.some(folder => file.startsWith(`${folder}/`)) && !anyOf(config.modulePathIgnorePatterns)(file);
  const isNamed = config.testRegex?.length ? anyOf(config.testRegex) : matcher(config.testMatch ?? USUAL, rootDir);
  const options = {
    moduleFileExtensions: EXTENSIONS,
    ...Object.fromEntries(
      FOLLOWED.split(/\s+/)
        .filter(key => key in config)
        .map(key => [key, config[key]]),
    ),
    // The order of an object's keys is lost on the way to the runner.
    mappings: Object.entries(config.moduleNameMapper ?? {}),
    transforms,
    mocks: mocks.filter(isInRoots),
  };
  return {
    finds: file => isInRoots(file) && isNamed(file) && !anyOf(config.testPathIgnorePatterns)(file),
    jobFor(file) {
      const environment =
        readFileSync(file, 'utf8').match(/^\s*\/\*(?:(?!\*\/)[^])*@jest-environment\s+([^\s*]+)/)?.[1] ??
        config.testEnvironment ??
        'node';
      const [, kind] =
        environment.match(/(?:^|jest-environment-|^@happy-dom\/)(node|jsdom|jest-environment)(?:$|\/)/) ?? [];
      if (!kind) throw new Unsupported(`Jest's environment \`${environment}\` is not supported`);
      return {
        env: { NODE_ENV: 'test', JEST_WORKER_ID: '1', ...env },
        setup: config.setupFiles ?? [],
        hasDom: kind !== 'node',
        options: { ...options, environment: kind },
      };
    },
  };
}

export async function configureJest(project: Project): Promise<Setting> {
  const command = commandOf(project.manifest, word => word === 'jest');
  const {
    _,
    config: [file] = [],
    env: [environment] = [],
    ...flags
  } = parseFlags(command?.words ?? [], 'config env maxWorkers testTimeout', {
    c: 'config',
    i: 'runInBand',
    w: 'maxWorkers',
  });
  const ofFlags = Object.fromEntries(
    Object.entries(flags).map(([name, [value]]) => [name.replace(/^no-coverage$/, 'coverage'), value]),
  );
  const config = { ...(await readConfig(project.root, file && resolve(project.root, file))), ...ofFlags };
  if (environment) config.testEnvironment = environment;
  const env = command?.env ?? {};
  if (!config.projects) return settingOf(config, project, env);

  const configs = [];
  for (const entry of config.projects) {
    if (typeof entry !== 'string')
      configs.push({ ...entry, rootDir: resolve(config.rootDir, (entry.rootDir ?? '.').replace('<rootDir>', '.')) });
    else
      for (const path of expand(config.rootDir, entry.replace(/^<rootDir>\/?/, '') || '.'))
        configs.push(/\.\w+$/.test(path) ? await readConfig(dirname(path), path) : await readConfig(path));
  }
  const settings = [];
  for (const each of configs) settings.push(await settingOf(each, project, env));
  return firstThatFinds(settings);
}
