// What `stat` and `readdir` tell about a file.

import { type Entry, isFolder, sizeOf } from './fs-tree.ts';
import { lacks } from '../internal/natives.ts';

class Kinds {
  #isFolder: boolean;

  constructor(entry: Entry) {
    this.#isFolder = isFolder(entry);
  }

  isFile() {
    return !this.#isFolder;
  }

  isDirectory() {
    return this.#isFolder;
  }
}
for (const kind of ['SymbolicLink', 'BlockDevice', 'CharacterDevice', 'FIFO', 'Socket'])
  Object.assign(Kinds.prototype, { [`is${kind}`]: () => false });

export class Stats extends Kinds {
  size: number;

  constructor(entry: Entry) {
    super(entry);
    this.size = sizeOf(entry);
  }
}
lacks(
  Stats.prototype,
  "Stats' ",
  'dev ino mode nlink uid gid rdev blksize blocks atime mtime ctime birthtime atimeMs mtimeMs ctimeMs birthtimeMs',
);

export class Dirent extends Kinds {
  name: string;
  parentPath: string;

  constructor(entry: Entry, name: string, parentPath: string) {
    super(entry);
    [this.name, this.parentPath] = [name, parentPath];
  }
}
