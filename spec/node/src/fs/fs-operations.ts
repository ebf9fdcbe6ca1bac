// Each operation of `fs`, once for its three forms. It checks its arguments at once, and returns the system calls to make.
// https://nodejs.org/api/fs.html

import { coded, requireInteger, requireType } from '../internal/errors.ts';
import { FIRST_DESCRIPTOR, type Form, type Options, atomic, descriptors, flagsOf, nameIn } from './fs-arguments.ts';
import { onDescriptor, onPath, operation, optionsOf, pathOf } from './fs-arguments.ts';
import { appendFile, read, readFile, write, writeFile, writev } from './fs-contents.ts';
import { opendir } from './fs-dir.ts';
import { type Operation, type Steps, expectLinks, followRename } from './fs-pool.ts';
import { Dirent, Stats } from './fs-stats.ts';
import * as tree from './fs-tree.ts';
import { type Call, OpenFile, constants, entriesOf, find, isFolder, peek, systemError, textOfLink } from './fs-tree.ts';
import { isNode20, isVersion2, refuse } from '../internal/natives.ts';
import { path as paths } from '../path/path.ts';
import { types } from '../util/types.ts';

/** Asking about a file ends as soon as its signal is aborted. Node 20 takes no signal there. */
function interruptible<T>(asking: Operation<T>, signal?: AbortSignal): Operation<T> {
  if (!signal || isNode20('files')) return asking;
  return { ...asking, signal, isInterruptible: isVersion2() };
}

function statOf(syscall: string) {
  return function (this: Form, given: unknown, more?: unknown) {
    const { throwIfNoEntry, signal, bigint } = optionsOf(more);
    const asking = onPath(false, given, path =>
      throwIfNoEntry === false && !peek(path, syscall === 'stat') && (this === 'sync' || !isNode20('files'))
        ? undefined
        : new Stats(find(path, [syscall, path], syscall === 'stat'), bigint),
    );
    return interruptible(asking, this === 'sync' ? undefined : signal);
  };
}

const makeFolder = (path: string, call: Call, mode: unknown) =>
  tree.setFirstMode(tree.create(path, tree.newFolder(), call), mode);

/** Returns the first folder that it had to make. */
function* makeFolders(path: string, call: Call, mode: unknown): Steps<string | undefined> {
  const first = peek(paths.dirname(path)) ? undefined : yield* makeFolders(paths.dirname(path), call, mode);
  if (first) yield;
  if (isFolder(peek(path))) return first;
  makeFolder(path, call, mode);
  return first ?? path;
}

function mkdir(given: unknown, options?: Options) {
  const [path, mode] = [pathOf(given), typeof options === 'object' ? options?.mode : options];
  if (!options?.recursive) return atomic(true, [path], () => makeFolder(path, ['mkdir', path], mode));
  // It touches each folder on the way that is missing by the time that it runs.
  return operation(true, [`/${paths.resolve(path).split('/')[1]}`], () => makeFolders(path, ['mkdir', path], mode));
}

function mkdtemp(given: unknown, more?: unknown) {
  const [prefix, options] = [pathOf(given, 'prefix'), optionsOf(more)];
  return atomic(true, [paths.dirname(`${prefix}X`)], () => {
    const candidate = (count: number) => `${prefix}${count.toString(36).padStart(6, '0')}`;
    let count = 0;
    while (peek(candidate(count))) count++;
    makeFolder(candidate(count), ['mkdtemp', `${prefix}XXXXXX`], 0o700);
    return nameIn(candidate(count), options);
  });
}

function readdir(this: Form, given: unknown, more?: unknown) {
  const [path, options] = [pathOf(given), optionsOf(more)];
  const goesDeepFirst = options.recursive && this === 'promise' && isNode20('files');
  return operation(false, [path], function* () {
    const [found, folders] = [[] as unknown[], ['']];
    while (folders.length > 0) {
      const below = goesDeepFirst ? folders.pop()! : folders.shift()!;
      if (below) yield;
      const parent = below ? paths.join(path, below) : path;
      const folder = find(parent, ['scandir', parent]);
      if (!isFolder(folder)) throw systemError('ENOTDIR', ['scandir', parent]);
      for (const [name, entry] of entriesOf(folder).entries()) {
        found.push(options.withFileTypes ? new Dirent(entry, name, parent) : nameIn(paths.join(below, name), options));
        if (options.recursive && textOfLink(entry)) refuse('a link below a recursive `fs.readdir`');
        if (options.recursive && isFolder(entry)) folders.push(paths.join(below, name));
      }
    }
    return found;
  });
}

/** What another operation has removed meanwhile is no failure. */
function* removeAll(path: string): Steps<void> {
  const entry = peek(path, false);
  for (const [name] of isFolder(entry) ? entriesOf(entry).entries() : []) {
    yield;
    yield* removeAll(paths.join(path, name));
  }
  if (isFolder(entry)) yield;
  if (peek(path, false)) tree.remove(path, isFolder(entry) ? 'rmdir' : 'unlink');
}

function rm(given: unknown, more?: unknown) {
  const [path, { force, recursive }] = [pathOf(given), optionsOf(more)];
  return operation(true, [path], function* () {
    const entry = force ? tree.findIfAny(path, ['lstat', path], false) : find(path, ['lstat', path], false);
    if (isFolder(entry) && !recursive) {
      const error = coded(Error, 'ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
      throw Object.assign(error, { name: 'SystemError', errno: 21, syscall: 'rm', path });
    }
    yield;
    yield* removeAll(path);
  });
}

function rmdir(given: unknown, options?: Options) {
  if (options?.recursive === undefined) return onPath(true, given, path => tree.remove(path, 'rmdir'));
  refuse('`fs.rmdir` with `recursive`, which Node 20 has and Node 26 has not,');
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
    const bits = tree.facts.get(input.entry)?.mode;
    yield;
    output.write(input.read(Infinity));
    if (bits !== undefined) tree.setMode(output.entry, bits);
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

function open(given: unknown, flag?: unknown, mode?: unknown) {
  const flags = flagsOf(flag ?? 'r');
  return onPath(flags !== constants.O_RDONLY, given, path => {
    let fd = FIRST_DESCRIPTOR;
    while (descriptors.has(fd)) fd++;
    descriptors.set(fd, { file: new OpenFile(path, flags, undefined, mode), paths: [paths.resolve(path)] });
    return fd;
  });
}

function symlink(given: unknown, where: unknown) {
  const [target, path] = [pathOf(given, 'target'), pathOf(where)];
  expectLinks();
  return atomic(true, [path], () => void tree.create(path, { content: target, target }, ['symlink', target, path]));
}

function link(existingPath: unknown, newPath: unknown) {
  const [from, to] = [pathOf(existingPath, 'existingPath'), pathOf(newPath, 'newPath')];
  expectLinks();
  return atomic(true, [from, to], () => {
    const entry = find(from, ['link', from, to], false);
    if (isFolder(entry)) throw systemError('EPERM', ['link', from, to]);
    tree.create(to, entry, ['link', from, to]);
    tree.countNames(entry, 1);
  });
}

function readlink(given: unknown, more?: unknown) {
  const options = optionsOf(more);
  return onPath(false, given, path => {
    const target = textOfLink(find(path, ['readlink', path], false));
    if (target === undefined) throw systemError('EINVAL', ['readlink', path]);
    return nameIn(target, options);
  });
}

const ownerOf = (uid: number, gid: number) => ({ ...(uid !== -1 && { uid }), ...(gid !== -1 && { gid }) });
// A test may replace it.
const { now } = Date;
/** A number counts seconds, and one below 0 stands for the present. */
const timeOf = (given: any) =>
  types.isDate(given) ? given.getTime() : typeof given === 'number' && given < 0 ? now() : Number(given) * 1000;
const timesOf = (atime: unknown, mtime: unknown) => ({
  atime: { given: timeOf(atime) },
  mtime: { given: timeOf(mtime) },
});

export const byPath = {
  chmod: (given: unknown, mode: unknown) =>
    onPath(true, given, path => tree.setMode(find(path, ['chmod', path]), mode)),
  chown: (given: unknown, uid: number, gid: number) =>
    onPath(true, given, path => tree.amend(find(path, ['chown', path]), ownerOf(uid, gid))),
  utimes: (given: unknown, atime: unknown, mtime: unknown) =>
    onPath(true, given, path => tree.amend(find(path, ['utime', path]), timesOf(atime, mtime))),
  lchown: (given: unknown, uid: number, gid: number) =>
    onPath(true, given, path => tree.amend(find(path, ['lchown', path], false), ownerOf(uid, gid))),
  lutimes: (given: unknown, atime: unknown, mtime: unknown) =>
    onPath(true, given, path => tree.amend(find(path, ['lutime', path], false), timesOf(atime, mtime))),
  symlink,
  link,
  readlink,
  opendir,
  readFile,
  writeFile,
  appendFile,
  stat: statOf('stat'),
  lstat: statOf('lstat'),
  access(given: unknown, mode = 0) {
    requireType(mode, 'number', 'mode');
    if (mode & constants.X_OK) refuse('asking `fs.access` whether a file is executable');
    return onPath(false, given, path => tree.requireAccess(find(path, ['access', path]), mode));
  },
  realpath: (given: unknown) =>
    onPath(false, given, path => find(path, ['realpath', path]) && tree.locate(path, ['realpath', path])[3]),
  mkdir,
  mkdtemp,
  readdir,
  rm,
  rmdir,
  unlink: (given: unknown) => onPath(true, given, path => tree.remove(path, 'unlink')),
  rename,
  copyFile,
  truncate,
  open,
};

export const byDescriptor = {
  read,
  write,
  writev,
  close: (fd: number) => onDescriptor('close', fd, () => void descriptors.delete(fd)),
  fstat: (fd: number, more?: unknown) =>
    interruptible(
      onDescriptor('fstat', fd, file => new Stats(file.entry, optionsOf(more).bigint)),
      optionsOf(more).signal,
    ),
  ftruncate: (fd: number, length = 0) => onDescriptor('ftruncate', fd, file => void file.truncate(Math.max(length, 0))),
  fchmod: (fd: number, mode: unknown) => onDescriptor('fchmod', fd, file => tree.setMode(file.entry, mode)),
  fchown: (fd: number, uid: number, gid: number) =>
    onDescriptor('fchown', fd, file => tree.amend(file.entry, ownerOf(uid, gid))),
  futimes: (fd: number, atime: unknown, mtime: unknown) =>
    onDescriptor('futime', fd, file => tree.amend(file.entry, timesOf(atime, mtime))),
  fsync: (fd: number) => onDescriptor('fsync', fd, () => {}),
  fdatasync: (fd: number) => onDescriptor('fdatasync', fd, () => {}),
};
