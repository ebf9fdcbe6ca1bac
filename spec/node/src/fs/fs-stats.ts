// What `stat` and `readdir` tell about a file.

import { type Entry, constants, facts, isFolder, sizeOf, textOfLink } from './fs-tree.ts';
import { assume, lacks, refuse } from '../internal/natives.ts';

/** As `process.getuid()` and `getgid()` have it. */
const USER = 1000;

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

export class Stats extends Kinds {
  size: number;
  #facts: ReturnType<typeof facts.get>;

  constructor(entry: Entry) {
    super(entry);
    [this.size, this.#facts] = [sizeOf(entry), facts.get(entry)];
  }

  get mode(): number {
    if (this.isSymbolicLink()) return constants.S_IFLNK | 0o777;
    if (this.#facts?.mode === undefined)
      assume("A file's mode is 644 and a folder's 755, until the program sets another.");
    return this.isFile()
      ? constants.S_IFREG | (this.#facts?.mode ?? 0o644)
      : constants.S_IFDIR | (this.#facts?.mode ?? 0o755);
  }

  get uid(): number {
    return this.#facts?.uid ?? USER;
  }

  get gid(): number {
    return this.#facts?.gid ?? USER;
  }

  get atimeMs(): number {
    return this.#facts?.atimeMs ?? refuse("a file's `atime`, unless `utimes` has just set it,");
  }

  get mtimeMs(): number {
    return this.#facts?.mtimeMs ?? refuse("a file's `mtime`, unless `utimes` has just set it,");
  }

  get atime(): Date {
    return new Date(Math.round(this.atimeMs));
  }

  get mtime(): Date {
    return new Date(Math.round(this.mtimeMs));
  }
}
lacks(Stats.prototype, "Stats' ", 'dev ino nlink rdev blksize blocks ctime birthtime ctimeMs birthtimeMs');

export class Dirent extends Kinds {
  name: string;
  parentPath: string;

  constructor(entry: Entry, name: string, parentPath: string) {
    super(entry);
    [this.name, this.parentPath] = [name, parentPath];
  }
}
