// The host's side of the built-in modules. They start before the program does, so these are the original globals.

import type { Place } from '../../../web/src/scripted/primitives.ts';

export {
  assume,
  at,
  brand,
  chooseTold,
  fails,
  here,
  lacks,
  mayFail,
  noteUse,
  refuse,
} from '../../../web/src/scripted/primitives.ts';
export type { Place };

/** Any of the program's functions. */
export type Callback = (...values: any[]) => any;
/** What asynchronous work inherits from the code that started it. */
export type Context = ReadonlyMap<unknown, unknown> | undefined;

export interface Timer {
  unref(): Timer;
  refresh(): Timer;
}

interface Natives {
  /**
   * Does `work` on `whole`, which nothing else may look at. The search takes it to use just the `parts`, which are names with NUL
   * between them, or all if there are none. Two that `add` to one part commute.
   */
  useParts<T>(whole: object, mode: 'read' | 'write' | 'add', parts: () => string | undefined, work: () => T): T;
  /** Where an error was made. */
  placeOf(error: unknown): Place | undefined;
  /** The program's text, from the start of its innermost call. */
  callingText(): string;
  /** An exception as reports show it. It runs none of the program's getters. */
  summary(exception: unknown): string;
  /** Reports an `assertion` finding. Each `test` that fails at one place is a finding of its own. */
  raise(place: Place, message: string, test?: string): void;
  /** Makes an error show this code after its name. */
  giveCode<T extends Error>(error: T, code: string): T & { code: string };
  /** False while a schedule of version 1 is replayed, which must meet no choice or turn that it does not know. */
  isVersion2(): boolean;
  /** False until the program has asked when a file was changed, or for its inode. */
  keepsFileTimes(): boolean;
  /** If they are not kept, this turn is void, and the search starts again with them. */
  needFileTimes(): void;
  /** Any time that is before none of the first `count` bounds and after none of the others. */
  timeBetween(usual: number, count: number, ...bounds: number[]): number;
  /** Whether to follow Node 20. Ask only where it matters, since the program is then searched for both versions. */
  isNode20(topic: 'streams' | 'pool' | 'files' | 'sockets' | 'tests'): boolean;
  /** The classes of Web streams, and `inner`, which gives what is behind an instance. The first call starts the search again. */
  webStreams(): Record<string, any>;
  /** Lets a listener of an EventTarget run even after `stopImmediatePropagation()`. */
  makeUnstoppable(target: unknown, type: unknown, listener: Callback): void;
  /** Has `watcher` called after each callback, tick and microtask, in place of any other. */
  watch(watcher: Callback | undefined): void;
  callWatcher(): void;
  /** Moves the views of `memory` into this turn's pool. A new pool has `size` bytes, of which `start` are taken. */
  moveToPool(memory: ArrayBuffer, size: number, start: number): void;
  /** -1, 0 or 1. */
  compareBytes(left: Uint8Array, right: Uint8Array): number;
  /** Where the first match starts, or the last, or -1. */
  findBytes(whole: Uint8Array, pattern: Uint8Array, wantsLast: boolean): number;
  /** The lower byte of each code unit. */
  lowBytes(text: string): Uint8Array;
  /** A character for each byte, of which only the bits in `mask` count. */
  latin1Text(bytes: Uint8Array, mask: number): string;
  /** Without padding. */
  base64Text(bytes: Uint8Array, isForUrl: boolean): string;
  /** A real file's bytes, or as JSON each entry of a real folder: its name, whether it is a folder, and its size. */
  load(path: string): Uint8Array | string;
  /** The bytes that a method of `zlib` makes, or the code of its error. */
  deflate(method: string, bytes: Uint8Array, level: number, mayBeCut?: boolean): Uint8Array | string;
  /** Each number below `count`, on a schedule of its own. `ways` has the words for each, unless a system call follows. */
  choose(count: number, ...ways: string[]): number;
  /** Calls back once timers alone have taken so long. With `Infinity`, it does when the process would end. */
  setAlarm(callback: Callback, milliseconds: number, isUnreferenced?: boolean, what?: string): void;
  /** Gives the milliseconds that it had left, which a busy-wait in this turn may have taken below 0. */
  clearAlarm(callback: Callback): number;
  /** Tells a recording of a system call. `callback` is what `startIo` has for its operation, unless that is synchronous. */
  noteCall(what: string, place: Place, callback: Callback | undefined, isLast: boolean): void;
  /** Makes each byte a draw. */
  fillWithDraws<T extends Uint8Array>(bytes: T): T;
  /** The text of some bytes, which is an id if they are draws. */
  decodeDraws(bytes: Uint8Array, decode: (bytes: Uint8Array) => string): string;
  randomUUID(): string;
  /** Calls back in the poll phase of any later iteration. */
  startIo(what: string, callback: () => void): void;
  /** The shortest delay among the pending timers, referenced or not. */
  shortestDelay(): number | undefined;
  /** The listeners of an EventTarget, if it is one. */
  targetListeners(target: unknown, type: unknown): Callback[] | undefined;
  /** Tells `explain` that `node-promises-api` applies. */
  citePromisesApi(): void;
  /** The digest of some bytes, by `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`. */
  digest(algorithm: string, bytes: Uint8Array): Uint8Array;
  format(...values: unknown[]): string;
  show(value: unknown, showHidden: boolean, levels: number, maxArrayLength: number, breakLength: number): string;
  context(): Context;
  withContext<T>(context: Context, work: () => T): T;
  /** Has it called before each path that is required or imported. Only for use at start-up. */
  setModuleGuard(guard: (referrer: string, specifier: string) => void): void;
  requireFrom(source: number, specifier: string): unknown;
  ownFiles: [source: number, path: string, text: string][];
}

interface Globals {
  process: {
    nextTick(callback: Callback, ...values: unknown[]): void;
    on(event: string, listener: Callback): void;
    off(event: string, listener: Callback): void;
    emit(event: string, ...values: unknown[]): boolean;
    listenerCount(event: string): number;
    emitWarning(warning: string | Error, type?: string, code?: string): void;
    cwd(): string;
    umask(): number;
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

export const { placeOf, callingText, summary, raise, choose, startIo, citePromisesApi } = natives;
export const { format, show, context, withContext, requireFrom, shortestDelay, targetListeners, ownFiles } = natives;
export const { digest, giveCode, isVersion2, makeUnstoppable, watch, callWatcher, moveToPool, load, deflate } = natives;
export const { compareBytes, findBytes, lowBytes, latin1Text, isNode20, fillWithDraws, decodeDraws, randomUUID } =
  natives;
export const { useParts, noteCall, base64Text, keepsFileTimes, needFileTimes, timeBetween, setModuleGuard } = natives;
export const { setAlarm, clearAlarm, webStreams } = natives;

const globals = globalThis as unknown as Globals;
export const { process, setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate } = globals;

export function inspect(value: unknown, depth = 2): string {
  return show(value, false, depth + 1, 100, 80);
}

/** Defines a property that is not enumerable. */
export function hide(holder: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(holder, key, { value, writable: true, configurable: true });
}
