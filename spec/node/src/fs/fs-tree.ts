// The in-memory file system. Each function is one system call, and so takes effect all at once.

import { codec } from '../buffer/encodings.ts';
import { Names } from './fs-folder.ts';
import { type Setting, type Stamp, stamp } from './fs-times.ts';
import { assume, load, ownFiles, process, refuse } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';
import { ofFiles } from '../os/constants.ts';
import { os } from '../os/os.ts';
import { path as paths } from '../path/path.ts';

const { parse } = JSON;

export interface File {
  /** The program's own files stay text until they are read. Another real file is only its path and size until then. */
  content: string | Uint8Array | { path: string; size?: number };
  /** How many it has, unless that has always been one. */
  names?: number;
  /** Where it was, while it has the text of one of the program's own files. */
  ownPath?: string;
  /** Which of `R_OK` and `W_OK` the mode that it was created with denies its owner. */
  denied?: number;
  /** It is a symbolic link, and this is its text. */
  target?: string;
}

/** Without one, the time lies before the program's start, or was not kept. */
export type Time = Setting | Stamp | undefined;

export interface Facts {
  mode?: number;
  uid?: number;
  gid?: number;
  /** Only while times are kept: what was last removed from a folder, and what had been when this was made there. */
  removed?: Entry;
  predecessor?: Entry;
  atime?: Time;
  mtime?: Time;
  ctime?: Time;
  birthtime?: Time;
}

/** What has been set of a file's or a folder's facts. */
export const facts = new WeakMap<Entry, Facts>();

function note(entry: Entry, changes: (now?: Stamp) => Facts): void {
  const now = stamp();
  if (now || facts.has(entry)) facts.set(entry, { ...facts.get(entry), ctime: now, ...changes(now) });
}

export function amend(entry: Entry, changes: Facts): void {
  facts.set(entry, { ...facts.get(entry), ctime: stamp(), ...changes });
}

export function countNames(entry: Entry, more: number): void {
  if (!isFolder(entry)) entry.names = (entry.names ?? 1) + more;
  note(entry, () => ({}));
}

const bitsOf = (mode: unknown) => (typeof mode === 'string' ? parseInt(mode, 8) : (mode as number));

export function setMode(entry: Entry, mode: unknown): void {
  const bits = bitsOf(mode) & 0o7777;
  amend(entry, { mode: bits });
  if (!isFolder(entry)) entry.denied = ~(bits >> 6) & (constants.R_OK | constants.W_OK);
  else if ((bits & 0o700) !== 0o700) refuse('a folder whose `mode` denies its owner anything');
}

const { umask } = process;
const USUAL_UMASK = 0o022;

export function setFirstMode(entry: Entry, mode: unknown): void {
  if (mode != null || umask() !== USUAL_UMASK)
    setMode(entry, bitsOf(mode ?? (isFolder(entry) ? 0o777 : 0o666)) & ~umask());
}

const touch = (entry: Entry) => note(entry, mtime => ({ mtime }));

export type Folder = Names<Entry>;
export type Entry = File | Folder;

export const constants = { ...ofFiles };

const ERRORS = {
  ENOENT: [-2, 'no such file or directory'],
  EPERM: [-1, 'operation not permitted'],
  EIO: [-5, 'i/o error'],
  EBADF: [-9, 'bad file descriptor'],
  EEXIST: [-17, 'file already exists'],
  ENOTDIR: [-20, 'not a directory'],
  EISDIR: [-21, 'illegal operation on a directory'],
  EINVAL: [-22, 'invalid argument'],
  ENOTEMPTY: [-39, 'directory not empty'],
  ELOOP: [-40, 'too many symbolic links encountered'],
} as const;

/** A system call and the paths that it was given, as its error quotes them. */
export type Call = [syscall: string, path?: string, dest?: string];

export function systemError(code: keyof typeof ERRORS, [syscall, path, dest]: Call): Error {
  const [errno, text] = ERRORS[code];
  const error = new Error(
    `${code}: ${text}, ${syscall}${path === undefined ? '' : ` '${path}'`}${dest ? ` -> '${dest}'` : ''}`,
  );
  return Object.assign(ofNode(error), { errno, code, syscall }, path !== undefined && { path }, dest && { dest });
}

export const isFolder = (entry?: Entry): entry is Folder => entry instanceof Names;
export const textOfLink = (entry?: Entry) => (isFolder(entry) ? undefined : entry?.target);
const namesOf = (path: string) => ((path = paths.resolve(path)) === '/' ? [] : path.slice(1).split('/'));
export const newFolder = (): Folder => new Names();
const root = newFolder();

function makeAll(path: string): Folder {
  return namesOf(path).reduce((folder, name) => (folder.get(name) ?? folder.add(name, newFolder())) as Folder, root);
}

for (const folder of [os.tmpdir(), os.homedir()]) makeAll(folder);

/** The real folders whose entries are not all known, with their paths. */
const unlisted = new Map<Entry, string>();

for (const [, path, content] of ownFiles) {
  replace(makeAll(paths.dirname(path)), paths.basename(path), { content, ownPath: path });
  for (let above = path; above !== '/';) unlisted.set(makeAll((above = paths.dirname(above))), above);
}

function replace(folder: Folder, name: string, entry: Entry): void {
  if (folder.get(name)) folder.delete(name);
  folder.add(name, entry);
}

/** The same folder, once all of its entries are known. */
export function entriesOf(folder: Folder): Folder {
  const real = unlisted.get(folder);
  if (real === undefined) return folder;
  unlisted.delete(folder);
  for (const [name, holdsMore, size] of parse(load(real) as string) as [string, boolean, number | null][]) {
    const path = `${real === '/' ? '' : real}/${name}`;
    if (folder.get(name)) continue;
    else if (holdsMore) unlisted.set(folder.add(name, newFolder()), path);
    else folder.add(name, { content: { path, size: size ?? undefined } });
  }
  return folder;
}

const entryIn = (folder: Folder, name: string) => folder.get(name) ?? entriesOf(folder).get(name);

/** What is at a resolved path, as far as that takes no look at the disk and follows no link. */
export const knownEntry = (path: string) =>
  namesOf(path).reduce((entry: Entry | undefined, name) => (isFolder(entry) ? entry.get(name) : undefined), root);

/** As on Linux. */
const MOST_LINKS = 40;

/**
 * The folder that has or would have `path`, the name in it, what is there, and its path without links. A link at the end of the
 * path counts only if it `follows` that.
 */
export function locate(
  path: string,
  call: Call,
  follows = true,
  hops = 0,
): [Folder, string, Entry | undefined, string] {
  assume(
    "The file system starts with the project's files and an empty `/tmp`. No other process uses it, and it never denies access or fills up.",
  );
  if (path === '') throw systemError('ENOENT', call);
  // Linux goes through each name that a `..` takes back.
  for (const { index } of path.includes('..') ? path.matchAll(/(?<=[^/]\/+)\.\.(?=\/|$)/g) : []) {
    const [, , entry, real] = locate(path.slice(0, index), call, true, hops);
    if (!entry) throw systemError('ENOENT', call);
    if (real !== paths.resolve(path.slice(0, index)))
      return locate(`${real}/${path.slice(index)}`, call, follows, hops);
  }
  const names = namesOf(path);
  let folder = root;
  for (let index = 0; index < names.length; index++) {
    const entry = entryIn(folder, names[index]);
    const isLast = index === names.length - 1;
    const target = textOfLink(entry);
    if (target !== undefined && (!isLast || follows || path.endsWith('/'))) {
      if (hops === MOST_LINKS) throw systemError('ELOOP', call);
      const start = target.startsWith('/') ? [] : ['', ...names.slice(0, index)];
      const rest = [...names.slice(index + 1), ...(path.endsWith('/') ? [''] : [])];
      return locate([...start, target, ...rest].join('/'), call, follows, hops + 1);
    }
    if (entry && !isFolder(entry) && (!isLast || path.endsWith('/'))) throw systemError('ENOTDIR', call);
    if (isLast) return [folder, names[index], entry, `/${names.join('/')}`];
    if (!entry) throw systemError('ENOENT', call);
    folder = entry as Folder;
  }
  return [newFolder(), '', root, '/'];
}

export function find(path: string, call: Call, follows = true): Entry {
  const [, , entry] = locate(path, call, follows);
  if (!entry) throw systemError('ENOENT', call);
  return entry;
}

/** Unlike `peek`, it fails if a file stands where a folder should. */
export function findIfAny(path: string, call: Call, follows = true): Entry | undefined {
  try {
    return find(path, call, follows);
  } catch (error: any) {
    if (error.code !== 'ENOENT') throw error;
  }
}

export function peek(path: string, follows = true): Entry | undefined {
  try {
    return find(path, [''], follows);
  } catch {
    return undefined;
  }
}

export function create<T extends Entry>(path: string, entry: T, call: Call, follows = false): T {
  const isLink = call[0] === 'link';
  const [folder, name, existing] = locate(path, call, follows);
  if (existing) throw systemError('EEXIST', call);
  const predecessor = facts.get(folder)?.removed;
  note(folder, mtime => ({ mtime, removed: undefined }));
  if (!isLink) note(entry, now => ({ atime: now, mtime: now, birthtime: now, predecessor }));
  return folder.add(name, entry);
}

function dropName(entry: Entry, folder: Folder): void {
  countNames(entry, -1);
  note(folder, now => ({ removed: now && entry }));
}

export function remove(path: string, syscall: 'unlink' | 'rmdir'): void {
  const [[folder, name], entry] = [locate(path, [syscall, path], false), find(path, [syscall, path], false)];
  if (isFolder(entry) !== (syscall === 'rmdir'))
    throw systemError(isFolder(entry) ? 'EISDIR' : 'ENOTDIR', [syscall, path]);
  if (isFolder(entry) && entriesOf(entry).size > 0) throw systemError('ENOTEMPTY', [syscall, path]);
  touch(folder);
  dropName(entry, folder);
  entriesOf(folder).delete(name);
}

export function rename(from: string, to: string): void {
  const call: Call = ['rename', from, to];
  const [entry, [source, oldName], [target, newName, existing]] = [
    find(from, call, false),
    locate(from, call, false),
    locate(to, call, false),
  ];
  if (entry === existing) return;
  if (paths.resolve(to).startsWith(`${paths.resolve(from)}/`)) throw systemError('EINVAL', call);
  if (existing && isFolder(existing) !== isFolder(entry))
    throw systemError(isFolder(entry) ? 'ENOTDIR' : 'EISDIR', call);
  if (isFolder(existing) && entriesOf(existing).size > 0) throw systemError('ENOTEMPTY', call);
  [source, target].forEach(touch);
  note(entry, () => ({}));
  if (existing) dropName(existing, target);
  entriesOf(source).delete(oldName);
  replace(target, newName, entry);
}

export function bytesOf({ content }: File): Uint8Array {
  if (typeof content === 'string') return codec().encode(content) as Uint8Array;
  return content instanceof Uint8Array ? content : (load(content.path) as Uint8Array);
}

/** Whether a mode is enforced depends on who runs the program. */
export function requireAccess(entry: Entry, wanted: number): void {
  if (!isFolder(entry) && (entry.denied ?? 0) & wanted) refuse('using a file in a way that its `mode` denies');
}

export function sizeOf(entry: Entry): number {
  return isFolder(entry) ? 4096 : ((entry.content as { size?: number }).size ?? bytesOf(entry).length);
}

const SMALL_FILE = 4096;

/** A large file has room to grow, so that appending does not copy it each time. How much depends on its length alone. */
const roomFor = (length: number) => (length > SMALL_FILE && length < 2 ** 26 ? 2 ** (32 - Math.clz32(length)) : length);

/** What a file descriptor stands for. It keeps its file, whatever becomes of the name. */
export class OpenFile {
  entry: Entry;
  #flags: number;
  #position = 0;

  constructor(path: string, flags: number, call: Call = ['open', path], mode?: unknown) {
    const { O_CREAT, O_EXCL, O_TRUNC, R_OK, W_OK } = constants;
    const mustCreate = flags & O_CREAT && (flags & O_EXCL || !peek(path));
    if (flags & O_CREAT && path.endsWith('/')) throw systemError('EISDIR', call);
    this.entry = mustCreate ? create(path, { content: '' }, call, !(flags & O_EXCL)) : find(path, call);
    this.#flags = flags;
    requireAccess(this.entry, (this.#allows('read') ? R_OK : 0) | (this.#allows('write') ? W_OK : 0));
    if (mustCreate) setFirstMode(this.entry, mode);
    if (flags & constants.O_DIRECTORY && !isFolder(this.entry)) throw systemError('ENOTDIR', call);
    if (isFolder(this.entry) && this.#allows('write')) throw systemError('EISDIR', call);
    if (!(flags & O_TRUNC)) return;
    touch(this.entry);
    delete Object.assign(this.entry as File, { content: '' }).ownPath;
  }

  #allows(syscall: string): boolean {
    return (this.#flags & 3) !== (syscall === 'read' ? constants.O_WRONLY : constants.O_RDONLY);
  }

  #bytes(syscall: string): Uint8Array {
    if (!this.#allows(syscall)) throw systemError(syscall === 'ftruncate' ? 'EINVAL' : 'EBADF', [syscall]);
    if (isFolder(this.entry)) throw systemError('EISDIR', [syscall]);
    return bytesOf(this.entry);
  }

  read(length: number, position?: number): Uint8Array {
    const start = position ?? this.#position;
    const part = this.#bytes('read').slice(start, start + length);
    if (position === undefined) this.#position += part.length;
    return part;
  }

  write(data: Uint8Array, position?: number): number {
    const { length } = this.#bytes('write');
    const start = this.#flags & constants.O_APPEND ? length : (position ?? this.#position);
    if (data.length > 0) this.truncate(Math.max(length, start + data.length)).set(data, start);
    if (position === undefined) this.#position = start + data.length;
    return data.length;
  }

  truncate(length: number): Uint8Array {
    const old = this.#bytes('ftruncate');
    touch(this.entry);
    const hasRoom = length >= old.length && old.length > SMALL_FILE && old.buffer.byteLength === roomFor(length);
    const content = new Uint8Array(hasRoom ? old.buffer : new ArrayBuffer(roomFor(length)), 0, length);
    if (!hasRoom) content.set(old.subarray(0, length));
    return ((this.entry as File).content = content);
  }
}
