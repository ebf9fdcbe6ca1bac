// What `stat` and `readdir` tell about a file.

import { timeBeforeStart, timeOf } from './fs-times.ts';
import { type Entry, type Facts, constants, entriesOf, facts, isFolder, sizeOf, textOfLink } from './fs-tree.ts';
import { assume, lacks } from '../internal/natives.ts';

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

class Kinds {
  #isFolder: boolean;
  #isLink: boolean;

  constructor(entry: Entry) {
    [this.#isFolder, this.#isLink] = [isFolder(entry), textOfLink(entry) !== undefined];
  }

  isFile() {
    return !this.#isFolder && !this.#isLink;
  }

  isSymbolicLink() {
    return this.#isLink;
  }

  isDirectory() {
    return this.#isFolder;
  }
}
for (const kind of ['BlockDevice', 'CharacterDevice', 'FIFO', 'Socket'])
  Object.assign(Kinds.prototype, { [`is${kind}`]: () => false });

/** A file as it was when it was asked about. */
interface Seen extends Facts {
  entry: Entry;
  size: number;
}

function modeOf({ entry, mode }: Seen): number {
  if (textOfLink(entry) !== undefined) return constants.S_IFLNK | 0o777;
  if (mode === undefined) assume("A file's mode is 644 and a folder's 755, until the program sets another.");
  return isFolder(entry) ? constants.S_IFDIR | (mode ?? 0o755) : constants.S_IFREG | (mode ?? 0o644);
}

function millisecondsOf(seen: Seen, name: (typeof TIMES)[number]): number {
  const time = seen[name];
  if (name === 'atime') assume('To read a file does not change its `atime`.');
  if (time === undefined) return remembered(firstTimes, seen.entry, timeBeforeStart);
  return typeof time === 'number' ? time : timeOf(time);
}

const NUMBERS: Record<string, (seen: Seen) => number> = {
  dev: () => DEVICE,
  mode: modeOf,
  nlink: ({ entry, links = 0 }) =>
    isFolder(entry) ? 2 + [...entriesOf(entry).entries()].filter(([, inner]) => isFolder(inner)).length : 1 + links,
  uid: ({ uid }) => uid ?? USER,
  gid: ({ gid }) => gid ?? USER,
  rdev: () => 0,
  blksize: () => BLOCK,
  ino: ({ entry }) => remembered(inodes, entry, () => ++lastInode),
  size: ({ size }) => size,
  blocks: ({ size }) => (Math.ceil(size / BLOCK) * BLOCK) / SECTOR,
  ...Object.fromEntries(TIMES.map(name => [`${name}Ms`, (seen: Seen) => millisecondsOf(seen, name)])),
};

export class Stats extends Kinds {
  #seen: Seen;

  /** Each field is worked out when it is first read, since a time multiplies the states and an inode's number splits them. */
  static #fields(getters: [string, (seen: Seen) => unknown][]): PropertyDescriptorMap {
    const field = ([name, get]: (typeof getters)[number]) => {
      function set(this: Stats, value: unknown) {
        Reflect.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
        return value;
      }
      function read(this: Stats) {
        return set.call(this, get(this.#seen));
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
    this.#seen = { ...facts.get(entry), entry, size: sizeOf(entry) };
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
