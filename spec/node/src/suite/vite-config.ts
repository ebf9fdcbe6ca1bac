// Vite's configuration, for Vitest and for a page that is checked. https://vite.dev/config/

import { asModule, evaluate } from './config-file.ts';
import { Unsupported, listOf } from './job.ts';
import { type Jsx, joinJsx, jsxOfBabel, jsxOfEsbuild } from './jsx.ts';
import { existsSync, majorVersion, readFileSync, resolve } from './resolve.ts';
import { isObject } from '../internal/errors.ts';
import { process } from '../internal/natives.ts';

const OF_REACT = /^@vitejs\/plugin-react(-swc|-oxc)?$/;
const OF_PREACT = '@preact/preset-vite';
/** These do nothing to a script, or only compile files that are refused. */
const INERT_PLUGINS =
  /^(vite-tsconfig-paths|vite-plugin-(dts|checker|eslint|externalize-deps|pwa|inspect|vue-devtools|mkcert)|@vitejs\/plugin-(vue|basic-ssl|legacy)|@sveltejs\/vite-plugin-svelte|@tailwindcss\/vite|@codspeed\/vitest-plugin|rollup-plugin-visualizer)$/;
const PLUGINS = /(^|\/)(vite-|rollup-plugin|unplugin|plugin-|vitest-plugin)|[/-]vite$/;
const BUILD_IT = 'build the project with source maps, and check the page that comes out';
/** From this version on, oxc compiles JSX in place of esbuild. */
const FIRST_WITH_OXC = 8;

export const DEFAULTS = {
  include: ['**/*.{test,spec}.?(c|m)[jt]s?(x)'],
  exclude: ['**/node_modules/**', '**/dist/**', '**/cypress/**', '**/.{idea,git,cache,output,temp}/**'],
};

export function mergeConfig(one: any, other: any): any {
  const merged = { ...one };
  for (const [key, value] of Object.entries<any>(other ?? {}).filter(([, value]) => value != null)) {
    const known = merged[key];
    if (key === 'alias' && known) merged[key] = [...aliasesOf(value), ...aliasesOf(known)];
    else if (known != null && (Array.isArray(known) || Array.isArray(value)))
      merged[key] = [...listOf(known), ...listOf(value)];
    else merged[key] = isObject(known) && isObject(value) ? mergeConfig(known, value) : value;
  }
  return merged;
}

const aliasesOf = (given: any): any[] =>
  Array.isArray(given) ? given : Object.entries(given ?? {}).map(([find, replacement]) => ({ find, replacement }));

const ASSIGNMENT =
  /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:[ \t])[ \t]*(?:"((?:\\"|[^"])*)"|'([^']*)'|`([^`]*)`|([^#\r\n]*))/gm;
const REFERENCE = /(\\)?\$(?:\{(\w+)(?::?([-+])((?:[^{}]|\{[^{}]*\})*))?\}|([A-Za-z_]\w*))/g;
/** A variable may be defined by itself. */
const DEEPEST_REFERENCE = 10;

/** As by `dotenv` and `dotenv-expand`. */
export function loadEnv(mode: string, folder: string, prefixes: string | string[] = 'VITE_'): Record<string, string> {
  const files = ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`].map(name => resolve(folder, name));
  const lines = files
    .filter(existsSync)
    .flatMap(file => [...(readFileSync(file, 'utf8') as string).matchAll(ASSIGNMENT)]);
  const written = new Map(
    lines.map(([, name, quoted, single, ticked, bare]) => [
      name,
      quoted?.replaceAll('\\n', '\n') ?? single ?? ticked ?? bare.trim(),
    ]),
  );
  const expand = (text: string, depth: number): string =>
    text.replace(REFERENCE, (all, escape, braced, operator, other = '', name = braced) => {
      if (escape || depth > DEEPEST_REFERENCE) return escape ? all.slice(1) : '';
      const value = process.env[name] || expand(written.get(name) ?? '', depth + 1);
      return operator === '+' ? value && expand(other, depth + 1) : value || expand(other, depth + 1);
    });
  const isExposed = ([name]: [string, string]) => listOf(prefixes).some(prefix => name.startsWith(prefix));
  return Object.fromEntries([...written].filter(isExposed).map(([name, text]) => [name, expand(text, 0)]));
}

export function provide(request: string) {
  const same = (config: unknown) => config;
  if (/^(vite|vitest(\/config|\/node)?)$/.test(request)) {
    const defaults = {
      configDefaults: { ...DEFAULTS, coverage: { exclude: [] } },
      defaultInclude: DEFAULTS.include,
      defaultExclude: DEFAULTS.exclude,
    };
    return asModule({
      defineConfig: same,
      defineProject: same,
      defineWorkspace: same,
      mergeConfig,
      loadEnv,
      ...defaults,
      coverageConfigDefaults: { exclude: [] },
    });
  }
  if (request.startsWith('.') || !(PLUGINS.test(request) || INERT_PLUGINS.test(request))) return;
  // Whatever it exports makes a plugin that only has the package's name, and its options.
  return asModule(
    new Proxy(
      {},
      { get: (_, key) => (key === 'then' ? undefined : (options: unknown) => ({ package: request, options })) },
    ),
  );
}

export async function unwrap(config: any, mode = 'test'): Promise<any> {
  return (await (typeof config === 'function' ? config({ command: 'serve', mode }) : config)) ?? {};
}

/** Those that the development server would run. */
const pluginsOf = (config: any): any[] =>
  listOf<any>(config.plugins)
    .flat(Infinity)
    .filter(plugin => plugin && plugin.apply !== 'build');

const isForJsx = (plugin: any) => OF_REACT.test(plugin.package) || plugin.package === OF_PREACT;

/** The names of the plugins whose effect is not known. One for JSX may have plugins of its own. */
export function oddPlugins(config: any): string[] {
  return pluginsOf(config).flatMap(plugin => {
    if (!isForJsx(plugin)) return INERT_PLUGINS.test(plugin.package) ? [] : [String(plugin.package ?? plugin.name)];
    const { babel, plugins } = plugin.options ?? {};
    const own = typeof babel === 'function' ? [babel] : [babel?.plugins, babel?.presets, plugins].flatMap(listOf);
    return own.map(it => listOf(it)[0]).map(it => (typeof it === 'string' ? it : `${plugin.package}'s own plugin`));
  });
}

export const readsTsconfig = (config: any): boolean =>
  config.resolve?.tsconfigPaths === true || pluginsOf(config).some(plugin => plugin.package === 'vite-tsconfig-paths');

/** As plain data. */
export function listAliases(config: any, first?: unknown): object[] {
  const preact = pluginsOf(config).find(plugin => plugin.package === OF_PREACT);
  const ofPreact = preact &&
    preact.options?.reactAliasesEnabled !== false && {
      'react-dom/test-utils': 'preact/test-utils',
      'react-dom': 'preact/compat',
      'react/jsx-runtime': 'preact/jsx-runtime',
      react: 'preact/compat',
    };
  return [first, ofPreact || undefined, config.resolve?.alias].flatMap(aliasesOf).map(alias => {
    const { find, replacement, customResolver } = alias;
    if (customResolver || typeof replacement !== 'string')
      throw new Unsupported(`the alias \`${find}\` is not supported, since it is no plain text`);
    return typeof find === 'string'
      ? { name: find, replacement }
      : { source: find.source, flags: find.flags, replacement };
  });
}

export function jsxOfVite(config: any, root: string): Jsx {
  const [esbuild, oxc, plugin] = [config.esbuild || {}, config.oxc || {}, pluginsOf(config).find(isForJsx)];
  const { jsxRuntime, jsxImportSource = plugin?.package === OF_PREACT ? 'preact' : undefined } = plugin?.options ?? {};
  const version = majorVersion(root, ['vitest'], 'vite');
  return joinJsx(
    { isClassicByDefault: version === undefined ? undefined : version < FIRST_WITH_OXC },
    { inject: oxc.jsxInject ?? esbuild.jsxInject },
    jsxOfEsbuild(esbuild),
    jsxOfBabel(isObject(oxc.jsx) ? oxc.jsx : {}),
    plugin ? { isClassic: jsxRuntime === 'classic', importSource: jsxImportSource } : {},
  );
}

/** Statements that make the constants of `define`, as the development server does. */
function preludeOf(define: Record<string, unknown>): string[] {
  return Object.entries(define).flatMap(([name, value]) => {
    const [code, path] = [typeof value === 'string' ? value : JSON.stringify(value), name.split('.')];
    if (name.startsWith('import.meta.')) return [];
    if (name === 'process.env') return [`Object.assign(process.env, (${code}\n));`];
    if (name.startsWith('process.env.')) return [`process.env[${JSON.stringify(path[2])}] = (${code}\n);`];
    const keys = path.map(key => `[${JSON.stringify(key)}]`);
    return [
      `${keys.slice(0, -1).reduce((outer, key) => `(${outer}${key} ??= {})`, 'globalThis')}${keys.at(-1)} = (${code}\n);`,
    ];
  });
}

export interface Where {
  folder: string;
  /** Without one, the folder has only `.env` files. */
  file: string | null;
}

/** What `checker/loopcheck/src/load/vite.rs` asks for. */
export async function describeVite({ folder, file }: Where): Promise<object> {
  const config = file ? await unwrap(await evaluate(file, provide), 'development') : {};
  const [root, mode, define] = [resolve(folder, config.root ?? '.'), config.mode ?? 'development', config.define ?? {}];
  const defined = Object.entries<any>(define)
    .filter(([name]) => name.startsWith('import.meta.env.'))
    .map(([name, code]) => [
      name.split('.')[3],
      typeof code === 'string' ? new Function(`return (${code}\n);`)() : code,
    ]);
  const [odd, hasCompiler] = [oddPlugins(config), pluginsOf(config).some(isForJsx)];
  const ofCompiler = hasCompiler ? oddPlugins({ plugins: pluginsOf(config).filter(isForJsx) }) : odd;
  const refusal =
    ofCompiler.length > 0 && `JSX is not supported beside the plugin \`${ofCompiler[0]}\`, which may compile it`;
  return {
    roots: [root, ...(config.publicDir === false ? [] : [resolve(root, config.publicDir ?? 'public')])],
    isConfigured: file !== null,
    aliases: listAliases(config),
    conditions: (config.resolve?.conditions ?? ['module', 'development']).map((it: string) => it.split('|')[0]),
    readsTsconfig: readsTsconfig(config),
    env: {
      ...{ MODE: mode, BASE_URL: /^\//.test(config.base) ? config.base.replace(/\/?$/, '/') : '/' },
      ...loadEnv(mode, resolve(root, config.envDir || '.'), config.envPrefix),
      ...Object.fromEntries(defined),
    },
    prelude: file
      ? preludeOf({ 'process.env.NODE_ENV': JSON.stringify(process.env.NODE_ENV), ...define }).join('\n')
      : '',
    jsx: file ? { ...jsxOfVite(config, root), ...(refusal && { refusal: `${refusal}: ${BUILD_IT}` }) } : {},
    oddPlugins: odd,
  };
}
