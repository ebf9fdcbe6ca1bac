// What `opendir` gives. https://nodejs.org/api/fs.html#class-fsdir

import { coded } from '../internal/errors.ts';
import { onPath, optionsOf } from './fs-arguments.ts';
import { type Operation, runLater, runNow } from './fs-pool.ts';
import { Dirent } from './fs-stats.ts';
import { type Folder, entriesOf, find, isFolder, systemError } from './fs-tree.ts';
import { type Callback, assume, process, refuse } from '../internal/natives.ts';

const USUAL_BATCH = 32;

const promised = <T>(start: (callback: Callback) => void) =>
  new Promise<T>((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));

export class Dir {
  #path: string;
  #folder: Folder;
  #batch: number;
  /** The system lists the folder at the first read. */
  #unread?: Dirent[];
  #buffered: Dirent[] = [];
  #isClosed = false;
  #isBusy = false;

  constructor(path: string, folder: Folder, batch: number) {
    [this.#path, this.#folder, this.#batch] = [path, folder, batch];
  }

  get path(): string {
    return this.#path;
  }

  #requireOpen(): void {
    if (this.#isBusy) refuse('using a `Dir` before its last operation has ended');
    if (this.#isClosed) throw coded(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
  }

  #refill(): Operation<Dirent | null> {
    return onPath(false, this.#path, path => {
      assume('`opendir` gives the entries in the order of their names.');
      this.#unread ??= entriesOf(this.#folder)
        .entries()
        .map(([name, entry]) => new Dirent(entry, name, path));
      this.#buffered = this.#unread.splice(0, this.#batch);
      return this.#buffered.shift() ?? null;
    });
  }

  #later<T>(what: string, operation: Operation<T>, callback: Callback): void {
    this.#isBusy = true;
    runLater(what, operation, result => ((this.#isBusy = false), callback(null, result)), callback);
  }

  readSync(): Dirent | null {
    this.#requireOpen();
    return this.#buffered.shift() ?? runNow(this.#refill());
  }

  read(callback?: Callback): Promise<Dirent | null> | void {
    if (!callback) return promised(callback => this.read(callback));
    this.#requireOpen();
    if (this.#buffered.length > 0) process.nextTick(callback, null, this.#buffered.shift());
    else this.#later("a Dir's read", this.#refill(), callback);
  }

  closeSync(): void {
    this.#requireOpen();
    this.#isClosed = true;
  }

  close(callback?: Callback): Promise<void> | void {
    if (!callback) return promised(callback => this.close(callback));
    try {
      this.closeSync();
    } catch (error) {
      return process.nextTick(callback, error);
    }
    this.#later(
      "a Dir's close",
      onPath(false, this.#path, () => {}),
      callback,
    );
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Dirent> {
    try {
      for (let entry; (entry = await this.read());) yield entry;
    } finally {
      await this.close();
    }
  }

  [Symbol.dispose](): void {
    if (!this.#isClosed) this.closeSync();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#isClosed) await this.close();
  }
}

export function opendir(given: unknown, more?: unknown): Operation<Dir> {
  const { recursive, bufferSize = USUAL_BATCH } = optionsOf(more);
  if (recursive) refuse('the option `recursive` of `fs.opendir`');
  return onPath(false, given, path => {
    const folder = find(path, ['opendir', path]);
    if (!isFolder(folder)) throw systemError('ENOTDIR', ['opendir', path]);
    return new Dir(path, folder, bufferSize);
  });
}
