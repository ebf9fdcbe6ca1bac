// `node:fs/promises`. https://nodejs.org/api/fs.html#promises-api

import { throwIfAborted } from '../internal/abort.ts';
import { Buffer } from '../buffer/buffer.ts';
import type { Form } from './fs-arguments.ts';
import { byDescriptor, byPath } from './fs-operations.ts';
import { type Operation, runLater } from './fs-pool.ts';
import { constants } from './fs-tree.ts';
import { isVersion2, lacks } from '../internal/natives.ts';

export type Prepare = (this: Form, ...values: any[]) => Operation;

/** The size of the buffer that `read` makes when it is given none. */
const READ_SIZE = 16384;

/** The arguments of a `read`, with the buffer first. */
export function withBuffer(values: any[]): any[] {
  return ArrayBuffer.isView(values[0]) ? values : [values[0]?.buffer ?? Buffer.alloc(READ_SIZE), values[0] ?? {}];
}

function perform(name: string, prepare: Prepare, values: unknown[], wrap = (result: any) => result): Promise<any> {
  return new Promise((resolve, reject) => {
    const operation = prepare.apply('promise', values);
    throwIfAborted(operation.signal);
    if (operation.room?.length === 0 && isVersion2()) return resolve(wrap(0));
    runLater(`fs.${name}`, operation, result => resolve(wrap(result)), reject);
  });
}

class FileHandle {
  #fd: number;
  #busy = 0;
  #closing?: PromiseWithResolvers<void>;

  constructor(fd: number) {
    this.#fd = fd;
  }

  get fd(): number {
    return this.#closing && this.#busy === 0 ? -1 : this.#fd;
  }

  async #use(name: string, prepare: Prepare, values: unknown[], wrap?: (result: any) => unknown): Promise<unknown> {
    if (this.fd < 0) throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall: name });
    this.#busy++;
    try {
      return await perform(name, prepare, [this.#fd, ...values], wrap);
    } finally {
      this.#busy--;
      this.#closeIfIdle();
    }
  }

  #closeIfIdle(): void {
    if (this.fd < 0) runLater('fs.close', byDescriptor.close(this.#fd), this.#closing!.resolve, this.#closing!.reject);
  }

  /** It waits for the operations that are under way. */
  close(): Promise<void> {
    if (this.#closing) return this.fd < 0 ? Promise.resolve() : this.#closing.promise;
    this.#closing = Promise.withResolvers();
    this.#closeIfIdle();
    return this.#closing.promise;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  read(...given: unknown[]) {
    const values = withBuffer(given);
    return this.#use('read', byDescriptor.read, values, bytesRead => ({
      __proto__: null,
      bytesRead,
      buffer: values[0],
    }));
  }

  write(...values: unknown[]) {
    return this.#use('write', byDescriptor.write, values, bytesWritten => ({
      __proto__: null,
      bytesWritten,
      buffer: values[0],
    }));
  }

  writev(buffers: unknown, position?: unknown) {
    return this.#use('writev', byDescriptor.writev, [buffers, position], bytesWritten => ({
      __proto__: null,
      bytesWritten,
      buffers,
    }));
  }

  readFile(...values: unknown[]) {
    return this.#use('readFile', byPath.readFile, values);
  }

  writeFile(...values: unknown[]) {
    return this.#use('writeFile', byPath.writeFile, values);
  }

  appendFile(...values: unknown[]) {
    return this.writeFile(...values);
  }

  stat(options?: unknown) {
    return this.#use('fstat', byDescriptor.fstat, [options]);
  }

  truncate(length?: number) {
    return this.#use('ftruncate', byDescriptor.ftruncate, [length]);
  }

  chmod(mode: unknown) {
    return this.#use('fchmod', byDescriptor.fchmod, [mode]);
  }

  chown(uid: number, gid: number) {
    return this.#use('fchown', byDescriptor.fchown, [uid, gid]);
  }

  utimes(atime: unknown, mtime: unknown) {
    return this.#use('futimes', byDescriptor.futimes, [atime, mtime]);
  }

  sync() {
    return this.#use('fsync', byDescriptor.fsync, []);
  }

  datasync() {
    return this.#use('fdatasync', byDescriptor.fdatasync, []);
  }
}

lacks(
  FileHandle.prototype,
  "FileHandle's ",
  'readv readLines readableWebStream createReadStream createWriteStream on once off pull writer',
);

function promised([name, prepare]: [string, Prepare]) {
  const wrap = name === 'open' ? (fd: number) => new FileHandle(fd) : undefined;
  function run(target: unknown, ...rest: unknown[]) {
    const takesHandle = target instanceof FileHandle && name.endsWith('File') && name in target;
    return takesHandle ? (target as any)[name](...rest) : perform(name, prepare, [target, ...rest], wrap);
  }
  return [name, Object.defineProperty(run, 'name', { value: name })];
}

export const promises = lacks(
  { ...Object.fromEntries(Object.entries(byPath).map(promised)), constants },
  'fs.promises.',
  'cp glob statfs lchmod mkdtempDisposable watch',
);
