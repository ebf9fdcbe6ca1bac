// What the operations of `fs` share: reading their arguments, the table of descriptors, and how one is made.

import { signalOf } from '../internal/abort.ts';
import { Buffer, unpooled } from '../buffer/buffer.ts';
import { codec, isEncoding } from '../buffer/encodings.ts';
import { invalidType, invalidValue, isObject, requireInteger } from '../internal/errors.ts';
import { type Operation, type Steps, links } from './fs-pool.ts';
import { OpenFile, constants, systemError } from './fs-tree.ts';
import { refuse } from '../internal/natives.ts';
import { path as paths } from '../path/path.ts';
import { fileURLToPath } from '../url/url.ts';

/** How an operation was called. Each gets this as its `this`, since the forms differ in how they take a signal. */
export type Form = 'callback' | 'sync' | 'promise';
export type Options = Record<string, any>;

/** A real process has its own files open below this number. */
export const FIRST_DESCRIPTOR = 17;
export const descriptors = new Map<number, { file: OpenFile; paths: string[] }>();

export function pathOf(given: unknown, name = 'path'): string {
  const path =
    given instanceof URL ? fileURLToPath(given) : given instanceof Uint8Array ? Buffer.from(given).toString() : given;
  if (typeof path !== 'string') throw invalidType(name, 'of type string or an instance of Buffer or URL', given);
  if (path.includes('\0')) throw invalidValue(name, given, 'must be a string, Uint8Array, or URL without null bytes');
  if (/^\/(dev|proc|sys)\//.test(path)) refuse(`the special file \`${path}\``);
  return path;
}

export function optionsOf(given: unknown): Options {
  const options = typeof given === 'string' ? { encoding: given } : (given ?? {});
  if (!isObject(options)) throw invalidType('options', 'one of type string or object', given);
  if (options.encoding && options.encoding !== 'buffer' && !isEncoding(options.encoding))
    throw invalidValue('encoding', options.encoding, 'is invalid encoding');
  signalOf(options);
  return options;
}

export function flagsOf(given: unknown): number {
  if (typeof given === 'number') return given;
  const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants;
  if (typeof given !== 'string' || !/^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/.test(given))
    throw invalidValue('flags', given);
  const access = given.includes('+') ? O_RDWR : given.includes('r') ? O_RDONLY : O_WRONLY;
  return (
    access |
    (given.includes('w') ? O_CREAT | O_TRUNC : given.includes('a') ? O_CREAT | O_APPEND : 0) |
    (given.includes('x') ? O_EXCL : 0)
  );
}

export const encoded = (bytes: Uint8Array, encoding?: string) =>
  encoding && encoding !== 'buffer' ? codec(encoding).decode(bytes) : unpooled(bytes);
export const nameIn = (name: string, { encoding }: Options) => (encoding ? encoded(Buffer.from(name), encoding) : name);

export function operation<T>(writes: boolean, targets: (string | number)[], steps: () => Steps<T>): Operation<T> {
  // A descriptor is closed and reused, so it conflicts as a file does.
  const touched = (target: string | number) =>
    typeof target === 'string' ? [paths.resolve(target)] : [`fd ${target}`, ...(descriptors.get(target)?.paths ?? [])];
  return { writes, paths: [...targets.flatMap(touched), ...(links.areMade ? ['/'] : [])], steps: steps() };
}

/** An operation of a single system call. */
export function atomic<T>(writes: boolean, targets: (string | number)[], call: () => T): Operation<T> {
  // eslint-disable-next-line require-yield -- it yields between two system calls
  return operation(writes, targets, function* () {
    return call();
  });
}

export function onPath<T>(writes: boolean, given: unknown, call: (path: string) => T): Operation<T> {
  const path = pathOf(given);
  return atomic(writes, [path], () => call(path));
}

function descriptorOf(fd: number): number {
  requireInteger(fd, 'fd', 0, 2 ** 31 - 1);
  return fd > 2 ? fd : refuse('using a standard stream through `fs`');
}

export function opened(fd: number, syscall: string): OpenFile {
  if (!descriptors.has(fd)) throw systemError('EBADF', [syscall]);
  return descriptors.get(fd)!.file;
}

export function onDescriptor<T>(syscall: string, fd: number, call: (file: OpenFile) => T): Operation<T> {
  return atomic(true, [descriptorOf(fd)], () => call(opened(fd, syscall)));
}

export const targetOf = (given: unknown) => (typeof given === 'number' ? descriptorOf(given) : pathOf(given));
