// What the scripts of `package.json` pass to a runner. Many projects have no other configuration.

import type { Form } from './gates.ts';
import { Unsupported } from './job.ts';

export interface Command {
  env: Record<string, string>;
  /** What follows the runner's name. */
  words: string[];
}

const WORDS = /&&|\|\||[|;&]|(?:"[^"]*"|'[^']*'|\\.|[^\s|;&])+/g;

/** The commands that `npm test` comes to, in order. */
function commandsOf(scripts: Record<string, string>, name: string, seen = new Set<string>()): string[][] {
  if (seen.has(name) || typeof scripts[name] !== 'string') return [];
  seen.add(name);
  const commands: string[][] = [[]];
  for (const [word] of scripts[name].matchAll(WORDS)) {
    if (/^[|;&]+$/.test(word)) commands.push([]);
    else commands.at(-1)!.push(word.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, '$1$2$3'));
  }
  const startsScripts = (words: string[]) => words.some(word => /^(npm|yarn|pnpm|run-[sp]|npm-run-all)$/.test(word));
  return commands.flatMap(words => [
    words,
    ...(startsScripts(words) ? words.flatMap(it => commandsOf(scripts, it, seen)) : []),
  ]);
}

/** The first command that starts this program, in `test` or else in a script like it. */
export function commandOf(manifest: any, isProgram: (word: string, words: string[]) => boolean): Command | undefined {
  const scripts = manifest.scripts ?? {};
  const names = ['test', ...Object.keys(scripts).filter(name => /^(test[:-]unit|unit|tests)$/.test(name))];
  for (const words of names.flatMap(name => commandsOf(scripts, name))) {
    const start = words.findIndex(
      (word, index) => words[index - 1] !== 'run' && isProgram(word.replace(/^.*\/|\.js$/g, ''), words),
    );
    if (start < 0) continue;
    const variables = words.slice(0, start).flatMap(word => [word.match(/^([A-Z_]\w*)=(.*)$/)?.slice(1) ?? []]);
    return { env: Object.fromEntries(variables.filter(pair => pair.length > 0)), words: words.slice(start + 1) };
  }
}

/**
 * The flags by their long names, each with all its values, and the other words under `_`. `withValue` names the flags that
 * take the next word.
 */
export function parseFlags(
  words: string[],
  withValue: string,
  short: Record<string, string> = {},
): Record<string, any[]> {
  const [flags, takers]: [Record<string, any[]>, string[]] = [{ _: [] }, withValue.split(/\s+/)];
  for (let index = 0; index < words.length && !/^\d?[<>]/.test(words[index]); index++) {
    const [, dashes, given, value] = words[index].match(/^(--?)([^=]+)(?:=(.*))?$/) ?? [];
    const name = dashes === '-' ? (short[given] ?? given) : given;
    if (words[index] === '--') continue;
    else if (!dashes) flags._.push(words[index]);
    else (flags[name] ??= []).push(value ?? (takers.includes(name) ? words[++index] : true));
  }
  return flags;
}

/** The hooks that compile a project's files as Node loads them. The model's own compiler takes their place. */
const TRANSPILERS: [RegExp, Exclude<Form, 'native'> | 'either'][] = [
  [/^(@babel\/register|babel-(core\/)?register|@swc(-node)?\/register|sucrase\/register)(\/|$)/, 'strict-babel'],
  [/^esm$/, 'babel'],
  [/^esbuild-register/, 'esbuild'],
  [/^ts-node\/register/, 'typescript'],
  [/^(tsx|ts-node\/esm|tsimp|jiti)(\/|$)/, 'either'],
];
/** These change no result. */
const INERT = /^(source-map-support\/register|tsconfig-paths\/register|nyc|c8)/;

/** Tells the transpilers among the modules that are loaded first from the others. */
export function splitSetup(modules: string[], manifest: any) {
  const kindOf = (name: string) => TRANSPILERS.find(([pattern]) => pattern.test(name))?.[1];
  const kind = modules.map(kindOf).find(Boolean);
  const odd = modules.find(name => /coffee|livescript/.test(name));
  if (odd) throw new Unsupported(`the hook \`${odd}\` is not supported`);
  return {
    setup: modules.filter(name => !kindOf(name) && !INERT.test(name)),
    form: kind === 'either' ? (manifest.type === 'module' ? undefined : ('esbuild' as const)) : kind,
    readsTsconfig: modules.some(name => /^(tsx|tsconfig-paths)\b/.test(name)),
  };
}
