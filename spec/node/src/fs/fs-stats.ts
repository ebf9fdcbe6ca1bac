// What `stat` and `readdir` tell about a file.

import { descriptors } from './fs-arguments.ts';
import { timeBeforeStart, timeOf } from './fs-times.ts';
import { type Entry, type Facts, constants, entriesOf, facts, isFolder, sizeOf, textOfLink } from './fs-tree.ts';
import { assume, choose, hide, lacks, needFileTimes } from '../internal/natives.ts';

// A test may replace it.
const { Date } = globalThis;

/** As `process.getuid()` and `getgid()` have it. */
const USER = 1000;
const [DEVICE, BLOCK, SECTOR] = [2049, 4096, 512];
const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'] as const;

/** What is settled about a file only once the program asks. */
const inodes = new WeakMap<Entry, number>();
const firstTimes = new WeakMap<Entry, number>();
let lastInode = 1000;

function remembered(known: WeakMap<Entry, number>, entry: Entry, find: () => number): number {
  if (!known.has(entry)) known.set(entry, find());
  return known.get(entry)!;
}

/** A file as it was when it was asked about. */
interface Seen extends Facts {
  entry: Entry;
  size: number;
  names: number;
}

/** These are no private fields, since packages wrap a result in a proxy, or inherit from it. */
const [KIND, SEEN] = [Symbol('type'), Symbol('file')];

class Kinds {
  [key: symbol]: any;

  constructor(entry: Entry) {
    hide(this, KIND, isFolder(entry) ? 'folder' : textOfLink(entry) === undefined ? 'file' : 'link');
  }

  isFile() {
    return this[KIND] === 'file';
  }

  isSymbolicLink() {
    return this[KIND] === 'link';
  }

  isDirectory() {
    return this[KIND] === 'folder';
  }
}
for (const kind of ['BlockDevice', 'CharacterDevice', 'FIFO', 'Socket'])
  Object.assign(Kinds.prototype, { [`is${kind}`]: () => false });

function modeOf({ entry, mode }: Seen): number {
  if (textOfLink(entry) !== undefined) return constants.S_IFLNK | 0o777;
  if (mode === undefined) assume("A file's mode is 644 and a folder's 755, until the program sets another.");
  return isFolder(entry) ? constants.S_IFDIR | (mode ?? 0o755) : constants.S_IFREG | (mode ?? 0o644);
}

function millisecondsOf(seen: Seen, name: (typeof TIMES)[number]): number {
  const time = seen[name];
  if (name === 'atime') assume('To read a file does not change its `atime`.');
  if (time === undefined) return remembered(firstTimes, seen.entry, timeBeforeStart);
  return timeOf(time);
}

const isGone = (entry: Entry) =>
  (isFolder(entry) || entry.names === 0) && ![...descriptors.values()].some(open => open.file.entry === entry);

/** A new file may get the number of the one that was last removed from its folder. */
function inodeOf(entry: Entry): number {
  needFileTimes();
  const before = facts.get(entry)?.predecessor;
  return remembered(inodes, entry, () =>
    before && isGone(before) && choose(2, 'a file gets a new inode', 'an inode is used again') === 1
      ? inodeOf(before)
      : ++lastInode,
  );
}

const NUMBERS: Record<string, (seen: Seen) => number> = {
  dev: () => DEVICE,
  mode: modeOf,
  nlink: ({ entry, names }) =>
    isFolder(entry) ? 2 + [...entriesOf(entry).entries()].filter(([, inner]) => isFolder(inner)).length : names,
  uid: ({ uid }) => uid ?? USER,
  gid: ({ gid }) => gid ?? USER,
  rdev: () => 0,
  blksize: () => BLOCK,
  ino: ({ entry }) => inodeOf(entry),
  size: ({ size }) => size,
  blocks: ({ entry, size }) => (textOfLink(entry) === undefined ? (Math.ceil(size / BLOCK) * BLOCK) / SECTOR : 0),
  ...Object.fromEntries(TIMES.map(name => [`${name}Ms`, (seen: Seen) => millisecondsOf(seen, name)])),
};

export class Stats extends Kinds {
  /** Each field is worked out when it is first read, since a time multiplies the states and an inode's number splits them. */
  static #fields(getters: [string, (seen: Seen) => unknown][]): PropertyDescriptorMap {
    const field = ([name, get]: (typeof getters)[number]) => {
      function set(this: Stats, value: unknown) {
        Reflect.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
        return value;
      }
      function read(this: Stats) {
        return set.call(this, get(this[SEEN]));
      }
      return [name, { get: read, set, enumerable: true, configurable: true }];
    };
    return Object.fromEntries(getters.map(field));
  }

  static #plain = Stats.#fields(Object.entries(NUMBERS));
  static #large = Stats.#fields([
    ...Object.entries(NUMBERS).map(([name, get]): any => [name, (seen: Seen) => BigInt(Math.floor(get(seen)))]),
    ...TIMES.map((name): any => [
      `${name}Ns`,
      (seen: Seen) => BigInt(Math.floor(millisecondsOf(seen, name) * 1000)) * 1000n,
    ]),
  ]);

  static {
    const date = (name: (typeof TIMES)[number]): any => [
      name,
      (seen: Seen) => new Date(Math.round(millisecondsOf(seen, name))),
    ];
    Object.defineProperties(Stats.prototype, Stats.#fields(TIMES.map(date)));
  }

  constructor(entry: Entry, bigint?: boolean) {
    super(entry);
    const names = isFolder(entry) ? 1 : (entry.names ?? 1);
    hide(this, SEEN, { ...facts.get(entry), entry, size: sizeOf(entry), names } satisfies Seen);
    Object.defineProperties(this, bigint ? Stats.#large : Stats.#plain);
  }
}

lacks(Stats.prototype, "Stats' ", `${TIMES.map(name => `${name}Instant`).join(' ')} _checkModeProperty`);

export class Dirent extends Kinds {
  name: string;
  parentPath: string;

  constructor(entry: Entry, name: string, parentPath: string) {
    super(entry);
    [this.name, this.parentPath] = [name, parentPath];
  }
}
