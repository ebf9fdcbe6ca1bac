// The host's side of the built-in modules. They start before the program does, so these are the original globals.

/** A place in the program. */
export type Place = number;
/** Any of the program's functions. */
export type Callback = (...values: any[]) => any;
/** What asynchronous work inherits from the code that started it. */
export type Context = ReadonlyMap<unknown, unknown> | undefined;

export interface Timer {
  unref(): Timer;
}

interface Natives {
  /** The program's innermost call. */
  here(): Place;
  /** Does `work` as if the program had asked for it at `place`. */
  at<T>(place: Place, work: () => T): T;
  /** Where an error was made. */
  placeOf(error: unknown): Place | undefined;
  /** The program's text, from the start of its innermost call. */
  callingText(): string;
  /** An exception as reports show it. It runs none of the program's getters. */
  summary(exception: unknown): string;
  /** Reports an `assertion` finding. */
  raise(place: Place, message: string): void;
  /** Ends the check: "`feature` is not supported". */
  refuse(feature: string): never;
  assume(sentence: string): void;
  /** Names the members that a real `holder` has and this one lacks. Only for use at start-up. */
  lacks<T extends object>(holder: T, prefix: string, members: string): T;
  /** Each number below `count`, on a schedule of its own. */
  choose(count: number): number;
  /** Calls back in the poll phase of any later iteration. */
  startIo(what: string, callback: () => void): void;
  /** The shortest delay among the pending timers, referenced or not. */
  shortestDelay(): number | undefined;
  /** The listeners of an EventTarget, if it is one. */
  targetListeners(target: unknown, type: unknown): Callback[] | undefined;
  /** Tells `explain` that `node-promises-api` applies. */
  citePromisesApi(): void;
  /** The name of an object's internal slots, such as "Map". */
  brand(value: unknown): string | undefined;
  /** The digest of some bytes, by `sha224`, `sha256`, `sha384` or `sha512`. */
  digest(algorithm: string, bytes: Uint8Array): Uint8Array;
  format(...values: unknown[]): string;
  show(value: unknown, showHidden: boolean, levels: number, maxArrayLength: number, breakLength: number): string;
  context(): Context;
  withContext<T>(context: Context, work: () => T): T;
  requireFrom(source: number, specifier: string): unknown;
  ownFiles: [source: number, path: string, text: string][];
}

interface Globals {
  process: {
    nextTick(callback: Callback, ...values: unknown[]): void;
    on(event: string, listener: Callback): void;
    off(event: string, listener: Callback): void;
    emitWarning(warning: string | Error, type?: string, code?: string): void;
    cwd(): string;
    env: Record<string, string | undefined>;
    exitCode?: number;
    platform: string;
    arch: string;
    stdout: unknown;
    stderr: unknown;
  };
  setTimeout(callback: Callback, delay?: number, ...values: unknown[]): Timer;
  setInterval(callback: Callback, delay?: number): Timer;
  setImmediate(callback: Callback, ...values: unknown[]): Timer;
  clearTimeout(timer?: Timer): void;
  clearInterval(timer?: Timer): void;
  clearImmediate(timer?: Timer): void;
}

declare const natives: Natives;

export const { here, at, placeOf, callingText, summary, raise, assume, lacks, choose, startIo, citePromisesApi } =
  natives;
export const { brand, format, show, context, withContext, requireFrom, shortestDelay, targetListeners, ownFiles } =
  natives;
export const { digest } = natives;
export const refuse: (feature: string) => never = natives.refuse;

const globals = globalThis as unknown as Globals;
export const { process, setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate } = globals;

export function inspect(value: unknown, depth = 2): string {
  return show(value, false, depth + 1, 100, 80);
}

/** Defines a property that is not enumerable. */
export function hide(holder: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(holder, key, { value, writable: true, configurable: true });
}
