// What the plan says of one file, and its runner is given.

import type { Form } from './gates.ts';
import type { Jsx } from './jsx.ts';

export type RunnerName = 'vitest' | 'jest' | 'mocha' | 'node' | 'tape' | 'ava';

export interface Job<Options = any> {
  runner: RunnerName;
  root: string;
  file: string;
  env: Record<string, string>;
  /** Modules that are loaded before the file. */
  setup: string[];
  /** How the project's own files are compiled, if a transpiler would come between them and the runner. */
  form?: Form;
  /** Whether that transpiler follows the `paths` of `tsconfig.json`. */
  readsTsconfig?: boolean;
  jsx?: Jsx;
  hasDom?: boolean;
  isInSeveralProjects?: boolean;
  /** What only that runner has. */
  options: Options;
}

/** What a configuration says of all files. */
export interface Setting<Options = any> {
  /** Whether the runner would find this file by itself. */
  finds(file: string): boolean;
  jobFor(file: string): Omit<Job<Options>, 'runner' | 'root' | 'file'> & { root?: string };
}

export interface Project {
  root: string;
  manifest: any;
  /** The files below the folders that were given. */
  found: string[];
  /** All files in folders named `__mocks__`. */
  mocks: string[];
}

/** A configuration that cannot be followed. Its message is the whole report. */
export class Unsupported extends Error {}

/** Refuses each key that is set, and is neither followed nor known to change no result. */
export function requireKnown(config: object, known: string, where: string): void {
  const names = known.split(/\s+/);
  const isSet = (value: unknown) => value != null && value !== false && !(Array.isArray(value) && value.length === 0);
  const others = Object.entries(config).filter(([key, value]) => isSet(value) && !names.includes(key));
  if (others.length > 0)
    throw new Unsupported(`${others.map(([key]) => `\`${key}\``).join(', ')} in ${where} is not supported`);
}

export const listOf = <T>(value: T | T[] | undefined): T[] =>
  value == null ? [] : Array.isArray(value) ? value : [value];

/** The projects of a workspace. A file that several of them find is run as the first would run it. */
export function firstThatFinds(settings: Setting[]): Setting {
  return {
    finds: file => settings.some(setting => setting.finds(file)),
    jobFor(file) {
      const setting = settings.find(setting => setting.finds(file));
      if (!setting) throw new Unsupported("the file is a test of none of the configuration's projects");
      return { ...setting.jobFor(file), isInSeveralProjects: settings.filter(other => other.finds(file)).length > 1 };
    },
  };
}
