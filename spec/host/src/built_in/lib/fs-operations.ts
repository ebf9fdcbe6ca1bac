// Each operation of `fs`, once for its three forms. It checks its arguments at once, and returns the system calls to make.
// https://nodejs.org/api/fs.html

import { signalOf, throwIfAborted } from './abort.ts';
import { Buffer } from './buffer.ts';
import { isEncoding } from './encodings.ts';
import { coded, invalidType, invalidValue, isObject, requireInteger, requireType } from './errors.ts';
import { EVENT_LOOP, type Operation, type Steps, followRename } from './fs-pool.ts';
import { Dirent, Stats } from './fs-stats.ts';
import * as tree from './fs-tree.ts';
import { type Call, OpenFile, constants, find, isFolder, peek, systemError } from './fs-tree.ts';
import { refuse } from './natives.ts';
import { path as paths } from './path.ts';
import { fileURLToPath } from './url.ts';

type Options = Record<string, any>;

/** A real process has its own files open below this number. */
const FIRST_DESCRIPTOR = 17;
const descriptors = new Map<number, { file: OpenFile; paths: string[] }>();

function pathOf(given: unknown, name = 'path'): string {
  const path =
    given instanceof URL ? fileURLToPath(given) : given instanceof Uint8Array ? Buffer.from(given).toString() : given;
  if (typeof path !== 'string') throw invalidType(name, 'of type string or an instance of Buffer or URL', given);
  if (path.includes('\0')) throw invalidValue(name, given, 'must be a string, Uint8Array, or URL without null bytes');
  if (/^\/(dev|proc|sys)\//.test(path)) refuse(`the special file \`${path}\``);
  return path;
}

function optionsOf(given: unknown): Options {
  const options = typeof given === 'string' ? { encoding: given } : (given ?? {});
  if (!isObject(options)) throw invalidType('options', 'one of type string or object', given);
  if (options.encoding && options.encoding !== 'buffer' && !isEncoding(options.encoding))
    throw invalidValue('encoding', options.encoding, 'is invalid encoding');
  if (options.bigint) refuse('the option `bigint` of `fs`');
  signalOf(options);
  return options;
}

function flagsOf(given: unknown): number {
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

/** A copy, since the program may change its own meanwhile. */
function dataOf(data: any, encoding?: string): Uint8Array {
  if (typeof data === 'string') return Buffer.from(data, encoding);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  if (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]) refuse('writing an iterable to a file');
  throw invalidType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

const encoded = (bytes: Uint8Array | string, encoding?: string) =>
  encoding && encoding !== 'buffer' ? Buffer.from(bytes).toString(encoding) : Buffer.from(bytes);
const nameIn = (name: string, { encoding }: Options) => (encoding ? encoded(name, encoding) : name);

function operation<T>(writes: boolean, targets: (string | number)[], steps: () => Steps<T>): Operation<T> {
  // A descriptor is closed and reused, so it conflicts as a file does.
  const touched = (target: string | number) =>
    typeof target === 'string' ? [paths.resolve(target)] : [`fd ${target}`, ...(descriptors.get(target)?.paths ?? [])];
  return { writes, paths: targets.flatMap(touched), steps: steps() };
}

/** An operation of a single system call. */
function atomic<T>(writes: boolean, targets: (string | number)[], call: () => T): Operation<T> {
  return operation(writes, targets, function* () {
    return call();
  });
}

function onPath<T>(writes: boolean, given: unknown, call: (path: string) => T): Operation<T> {
  const path = pathOf(given);
  return atomic(writes, [path], () => call(path));
}

function descriptorOf(fd: number): number {
  requireInteger(fd, 'fd', 0, 2 ** 31 - 1);
  return fd > 2 ? fd : refuse('using a standard stream through `fs`');
}

function opened(fd: number, syscall: string): OpenFile {
  if (!descriptors.has(fd)) throw systemError('EBADF', [syscall]);
  return descriptors.get(fd)!.file;
}

function onDescriptor<T>(syscall: string, fd: number, call: (file: OpenFile) => T): Operation<T> {
  return atomic(true, [descriptorOf(fd)], () => call(opened(fd, syscall)));
}

const targetOf = (given: unknown) => (typeof given === 'number' ? descriptorOf(given) : pathOf(given));

/** The pause after a file is opened, in which an abort takes effect. */
function* heed(signal?: AbortSignal): Steps<void> {
  if (signal) yield EVENT_LOOP;
  throwIfAborted(signal);
  yield;
}

function readFile(given: unknown, more?: unknown) {
  const [target, { encoding, flag = 'r', signal }] = [targetOf(given), optionsOf(more)];
  const flags = flagsOf(flag);
  return operation(typeof target === 'number' || flags !== constants.O_RDONLY, [target], function* () {
    const file = typeof target === 'number' ? opened(target, 'fstat') : new OpenFile(target, flags);
    if (isFolder(file.entry) && typeof target === 'string') throw systemError('EISDIR', ['read', target]);
    if (signal) yield* heed(signal);
    const size = tree.sizeOf(file.entry);
    yield;
    return encoded(file.read(size || Infinity), encoding);
  });
}

/** The file is emptied when it is opened, so another operation may find it so. */
function writeFile(given: unknown, content: unknown, more?: unknown, usualFlag = 'w') {
  const [target, { encoding, flag = usualFlag, signal }] = [targetOf(given), optionsOf(more)];
  const [data, flags] = [dataOf(content, encoding), flagsOf(flag)];
  return operation(true, [target], function* () {
    const file = typeof target === 'number' ? opened(target, 'write') : new OpenFile(target, flags);
    yield* heed(signal);
    file.write(data);
  });
}

function statOf(syscall: string) {
  return (given: unknown, more?: unknown) => {
    const { throwIfNoEntry } = optionsOf(more);
    return onPath(false, given, path =>
      throwIfNoEntry === false && !peek(path) ? undefined : new Stats(find(path, [syscall, path])),
    );
  };
}

/** Returns the first folder that it had to make. */
function* makeFolders(path: string, call: Call): Steps<string | undefined> {
  const first = peek(paths.dirname(path)) ? undefined : yield* makeFolders(paths.dirname(path), call);
  if (first) yield;
  if (isFolder(peek(path))) return first;
  tree.create(path, new Map(), call);
  return first ?? path;
}

function mkdir(given: unknown, options?: Options) {
  const path = pathOf(given);
  if (!options?.recursive) return atomic(true, [path], () => void tree.create(path, new Map(), ['mkdir', path]));
  // It touches each folder on the way that is missing by the time that it runs.
  return operation(true, [`/${paths.resolve(path).split('/')[1]}`], () => makeFolders(path, ['mkdir', path]));
}

function mkdtemp(given: unknown, more?: unknown) {
  const [prefix, options] = [pathOf(given, 'prefix'), optionsOf(more)];
  return atomic(true, [paths.dirname(`${prefix}X`)], () => {
    const candidate = (count: number) => `${prefix}${count.toString(36).padStart(6, '0')}`;
    let count = 0;
    while (peek(candidate(count))) count++;
    tree.create(candidate(count), new Map(), ['mkdtemp', `${prefix}XXXXXX`]);
    return nameIn(candidate(count), options);
  });
}

function readdir(given: unknown, more?: unknown) {
  const [path, options] = [pathOf(given), optionsOf(more)];
  return operation(false, [path], function* () {
    const [found, folders] = [[] as unknown[], ['']];
    for (const below of folders) {
      if (below) yield;
      const parent = below ? paths.join(path, below) : path;
      const folder = find(parent, ['scandir', parent]);
      if (!isFolder(folder)) throw systemError('ENOTDIR', ['scandir', parent]);
      for (const [name, entry] of folder) {
        found.push(options.withFileTypes ? new Dirent(entry, name, parent) : nameIn(paths.join(below, name), options));
        if (options.recursive && isFolder(entry)) folders.push(paths.join(below, name));
      }
    }
    return found;
  });
}

/** What another operation has removed meanwhile is no failure. */
function* removeAll(path: string): Steps<void> {
  const entry = peek(path);
  for (const name of isFolder(entry) ? [...entry.keys()] : []) {
    yield;
    yield* removeAll(paths.join(path, name));
  }
  if (isFolder(entry)) yield;
  if (peek(path)) tree.remove(path, isFolder(entry) ? 'rmdir' : 'unlink');
}

function rm(given: unknown, more?: unknown) {
  const [path, { force, recursive }] = [pathOf(given), optionsOf(more)];
  return operation(true, [path], function* () {
    const entry = force ? peek(path) : find(path, ['lstat', path]);
    if (isFolder(entry) && !recursive) {
      const error = coded(Error, 'ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
      throw Object.assign(error, { name: 'SystemError', errno: 21, syscall: 'rm', path });
    }
    yield;
    yield* removeAll(path);
  });
}

function rename(oldPath: unknown, newPath: unknown) {
  const [from, to] = [pathOf(oldPath, 'oldPath'), pathOf(newPath, 'newPath')];
  return atomic(true, [from, to], () => {
    tree.rename(from, to);
    followRename(
      from,
      to,
      [...descriptors.values()].map(open => open.paths),
    );
  });
}

function copyFile(source: unknown, target: unknown, mode = 0) {
  const [from, to] = [pathOf(source, 'src'), pathOf(target, 'dest')];
  const call: Call = ['copyfile', from, to];
  return operation(true, [from, to], function* () {
    const input = new OpenFile(from, constants.O_RDONLY, call);
    if (isFolder(input.entry)) throw systemError('EISDIR', call);
    yield;
    if (peek(to) === input.entry && !(mode & constants.COPYFILE_EXCL)) return;
    const output = new OpenFile(to, flagsOf(mode & constants.COPYFILE_EXCL ? 'wx' : 'w'), call);
    yield;
    output.write(input.read(Infinity));
  });
}

function truncate(given: unknown, length = 0) {
  const path = pathOf(given);
  requireInteger(length, 'len', Number.MIN_SAFE_INTEGER);
  return operation(true, [path], function* () {
    const file = new OpenFile(path, constants.O_RDWR);
    yield;
    file.truncate(Math.max(length, 0));
  });
}

function open(given: unknown, flag?: unknown) {
  const flags = flagsOf(flag ?? 'r');
  return onPath(flags !== constants.O_RDONLY, given, path => {
    let fd = FIRST_DESCRIPTOR;
    while (descriptors.has(fd)) fd++;
    descriptors.set(fd, { file: new OpenFile(path, flags), paths: [paths.resolve(path)] });
    return fd;
  });
}

/** The part of a buffer and the place in the file, from either the list or the options that `read` and `write` take. */
function rangeOf(buffer: Uint8Array, rest: any[]): [Uint8Array, number | undefined] {
  if (!(buffer instanceof Uint8Array))
    throw invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
  const { offset, length, position } = isObject(rest[0])
    ? rest[0]
    : { offset: rest[0], length: rest[1], position: rest[2] };
  const start = offset ?? 0;
  requireInteger(start, 'offset', 0, buffer.length);
  if (length != null) requireInteger(length, 'length', 0, buffer.length - start);
  return [buffer.subarray(start, start + (length ?? buffer.length)), positionOf(position)];
}

const positionOf = (position: any) => (position == null || position < 0 ? undefined : Number(position));

function read(fd: number, buffer: Uint8Array, ...rest: unknown[]) {
  const [room, position] = rangeOf(buffer, rest);
  return onDescriptor('read', fd, file => Buffer.from(file.read(room.length, position)).copy(room));
}

function write(fd: number, data: any, ...rest: any[]) {
  const [part, position] =
    typeof data === 'string' ? [dataOf(data, rest[1]), positionOf(rest[0])] : rangeOf(data, rest);
  return onDescriptor('write', fd, file => file.write(part, position));
}

export const byPath = {
  readFile,
  writeFile: (path: unknown, data: unknown, options?: unknown) => writeFile(path, data, options),
  appendFile: (path: unknown, data: unknown, options?: unknown) => writeFile(path, data, options, 'a'),
  stat: statOf('stat'),
  lstat: statOf('lstat'),
  access(given: unknown, mode = 0) {
    requireType(mode, 'number', 'mode');
    if (mode & constants.X_OK) refuse('asking `fs.access` whether a file is executable');
    return onPath(false, given, path => void find(path, ['access', path]));
  },
  realpath: (given: unknown) => onPath(false, given, path => find(path, ['realpath', path]) && paths.resolve(path)),
  mkdir,
  mkdtemp,
  readdir,
  rm,
  rmdir: (given: unknown) => onPath(true, given, path => tree.remove(path, 'rmdir')),
  unlink: (given: unknown) => onPath(true, given, path => tree.remove(path, 'unlink')),
  rename,
  copyFile,
  truncate,
  open,
};

export const byDescriptor = {
  read,
  write,
  close: (fd: number) => onDescriptor('close', fd, () => void descriptors.delete(fd)),
  fstat: (fd: number) => onDescriptor('fstat', fd, file => new Stats(file.entry)),
  ftruncate: (fd: number, length = 0) => onDescriptor('ftruncate', fd, file => void file.truncate(Math.max(length, 0))),
  fsync: (fd: number) => onDescriptor('fsync', fd, () => {}),
  fdatasync: (fd: number) => onDescriptor('fdatasync', fd, () => {}),
};
