// Vitest's configuration, and what counts of Vite's. https://vitest.dev/config/

import { evaluate, firstFile, withEndings } from './config-file.ts';
import { expand, matcher } from './globs.ts';
import { type Project, type Setting, Unsupported, firstThatFinds, listOf, requireKnown } from './job.ts';
import { dirname, join, readFileSync, resolve } from './resolve.ts';
import { commandOf, parseFlags } from './scripts.ts';
import {
  DEFAULTS,
  jsxOfVite,
  listAliases,
  loadEnv,
  mergeConfig,
  oddPlugins,
  provide,
  readsTsconfig,
  unwrap,
} from './vite-config.ts';
import { process } from '../internal/natives.ts';

/** The keys of `test` that the runner reads. */
const FOLLOWED = `globals testTimeout hookTimeout clearMocks mockReset restoreMocks unstubEnvs unstubGlobals fakeTimers maxConcurrency
  sequence expect snapshotFormat snapshotSerializers chaiConfig provide dangerouslyIgnoreUnhandledErrors passWithNoTests tags`;
const KNOWN = `${FOLLOWED} include exclude dir root name alias env environment environmentOptions environmentMatchGlobs setupFiles projects
  workspace retry allowOnly bail benchmark cache coverage css deps server diff disableConsoleIntercept fileParallelism isolate
  forceRerunTriggers includeTaskLocation logHeapUsage maxWorkers minWorkers maxThreads minThreads threads singleThread onConsoleLog
  onStackTrace open outputFile pool poolOptions printConsoleTrace reporters reporter run silent slowTestThreshold teardownTimeout
  typecheck ui update watch watchExclude hideSkippedTests execArgv`;
const OF_VITE = `test root plugins resolve define build server preview esbuild oxc optimizeDeps ssr css base publicDir cacheDir clearScreen
  logLevel mode envDir envPrefix appType worker assetsInclude extends`;

const ENDINGS = 'ts mts cts js mjs cjs';

const configIn = (folder: string) =>
  firstFile(folder, [...withEndings('vitest.config', ENDINGS), ...withEndings('vite.config', ENDINGS)]);
const readConfig = async (file?: string) => (file ? unwrap(await evaluate(file, provide)) : {});

function settingOf(config: any, folder: string, variables: Record<string, string>): Setting {
  const test = config.test ?? {};
  const root = resolve(folder, test.root ?? config.root ?? '.');
  requireKnown(config, OF_VITE, "Vite's configuration");
  requireKnown({ ...test, browser: test.browser?.enabled }, KNOWN, "Vitest's configuration");
  requireKnown(config.resolve ?? {}, 'alias conditions extensions dedupe mainFields tsconfigPaths', "Vite's `resolve`");
  requireKnown(test.sequence ?? {}, 'concurrent hooks setupFiles seed groupOrder', "Vitest's `sequence`");
  const [odd] = oddPlugins(config);
  if (odd) throw new Unsupported(`Vite's plugin \`${odd}\` is not supported`);

  const [aliases, jsx] = [listAliases(config, test.alias), jsxOfVite(config, root)];
  const options = {
    ...Object.fromEntries(
      FOLLOWED.split(/\s+/)
        .filter(key => test[key] !== undefined)
        .map(key => [key, test[key]]),
    ),
    ...{
      aliases,
      define: config.define ?? {},
      conditions: config.resolve?.conditions ?? [],
      extensions: config.resolve?.extensions,
    },
  };
  const env = {
    NODE_ENV: 'test',
    ...variables,
    ...loadEnv('test', resolve(root, config.envDir ?? '.'), config.envPrefix),
    ...test.env,
  };
  const globs = [
    ...listOf<string>(test.include ?? DEFAULTS.include),
    ...listOf<string>(test.exclude ?? DEFAULTS.exclude).map(glob => `!${glob}`),
  ];
  const base = resolve(root, test.dir ?? '.');
  const isNamed = matcher(globs, base);
  return {
    finds: file => file.startsWith(`${base}/`) && isNamed(file),
    jobFor(file) {
      const byGlob = test.environmentMatchGlobs?.find(([glob]: string[]) => matcher([glob], root)(file))?.[1];
      const environment =
        readFileSync(file, 'utf8').match(/@(?:vitest|jest)-environment\s+([\w-]+)\b/)?.[1] ??
        byGlob ??
        test.environment ??
        'node';
      if (!/^(node|jsdom|happy-dom)$/.test(environment))
        throw new Unsupported(`Vitest's environment \`${environment}\` is not supported`);
      return {
        root,
        env,
        setup: listOf(test.setupFiles),
        readsTsconfig: readsTsconfig(config),
        jsx,
        hasDom: environment !== 'node',
        options: { ...options, environment, environmentOptions: test.environmentOptions },
      };
    },
  };
}

export async function configureVitest({ root, manifest }: Project): Promise<Setting> {
  const command = commandOf(manifest, word => word === 'vitest');
  const {
    _,
    config: [given] = [],
    dom,
    ...flags
  } = parseFlags(command?.words ?? [], 'config environment dir reporter pool', { c: 'config' });
  const ofFlags = Object.entries(flags).map(([name, [value]]) => [
    name.replace(/^no-|\..*/g, ''),
    !name.startsWith('no-') && value,
  ]);
  const env = { VITEST: 'true', TEST: 'true', ...command?.env };
  Object.assign(process.env, env);
  const own = await readConfig(given ? resolve(root, given) : configIn(root));
  const config = {
    ...own,
    test: { ...own.test, ...Object.fromEntries(ofFlags), ...(dom && { environment: 'happy-dom' }) },
  };

  const list = firstFile(
    root,
    ['vitest.workspace', 'vitest.projects'].flatMap(stem => withEndings(stem, `${ENDINGS} json`)),
  );
  const named = config.test.projects ?? config.test.workspace ?? list;
  if (!named) return settingOf(config, root, env);
  const settings: Setting[] = [];
  for (const entry of typeof named === 'string' ? await evaluate(resolve(root, named), provide) : named) {
    if (typeof entry !== 'string') {
      const project = await unwrap(entry);
      const base =
        project.extends === true ? config : project.extends ? await readConfig(join(root, project.extends)) : {};
      settings.push(settingOf(mergeConfig(base, project), root, env));
    } else if (!entry.startsWith('!')) {
      for (const path of expand(root, entry).filter(path => !/\.(md|json|txt)$/.test(path))) {
        const isFile = /\.[cm]?[jt]s$/.test(path);
        settings.push(settingOf(await readConfig(isFile ? path : configIn(path)), isFile ? dirname(path) : path, env));
      }
    }
  }
  return firstThatFinds(settings);
}
