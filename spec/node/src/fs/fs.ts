// `node:fs`: the callback and the synchronous form of each operation. https://nodejs.org/api/fs.html

import { AbortError } from '../internal/abort.ts';
import { requireType } from '../internal/errors.ts';
import { Dir } from './fs-dir.ts';
import { byDescriptor, byPath } from './fs-operations.ts';
import { runLater, runNow } from './fs-pool.ts';
import { type Prepare, promises, withBuffer } from './fs-promises.ts';
import './fs-modules.ts';
import { Dirent, Stats } from './fs-stats.ts';
import { fileStreams } from './fs-streams.ts';
import { constants } from './fs-tree.ts';
import { type Callback, hide, isVersion2, lacks, process } from '../internal/natives.ts';
import { promisified } from '../timers/timers.ts';

export const fs: Record<string, any> = { Dir, Dirent, Stats, constants, promises, exists, existsSync };

/** Those that also hand their buffer back, each with the name of its count. */
const COUNTS: Record<string, string> = { read: 'bytesRead', write: 'bytesWritten', writev: 'bytesWritten' };

function define(name: string, prepare: Prepare): void {
  const complete = (values: unknown[]) => (name === 'read' ? [values[0], ...withBuffer(values.slice(1))] : values);
  function later(...given: any[]): void {
    const callback = given[1] !== undefined || given.length > 2 ? given.pop() : name === 'close' ? rethrow : undefined;
    requireType(callback, 'function', 'cb');
    const values = complete(given);
    const operation = prepare.apply('callback', values);
    if (operation.signal?.aborted) return callback(new AbortError(operation.signal));
    const results = (result: unknown) => (name in COUNTS ? [result, values[1]] : result === undefined ? [] : [result]);
    if (operation.room?.length === 0 && isVersion2()) return process.nextTick(callback, null, 0, values[1]);
    runLater(`fs.${name}`, operation, result => callback(null, ...results(result)), callback);
  }
  function counting(...values: unknown[]) {
    return new Promise((resolve, reject) =>
      later(...values, (error: unknown, count: number, buffer: unknown) =>
        error ? reject(error) : resolve({ [COUNTS[name]]: count, [name === 'writev' ? 'buffers' : 'buffer']: buffer }),
      ),
    );
  }
  if (name in COUNTS) hide(later, promisified, counting);
  const now = (...values: unknown[]) => runNow(prepare.apply('sync', complete(values)));
  for (const [key, form] of [
    [name, later],
    [`${name}Sync`, now],
  ] as const)
    fs[key] = Object.defineProperty(form, 'name', { value: key });
}

function rethrow(error: unknown): void {
  if (error) throw error;
}

function exists(path: unknown, callback: Callback): void {
  requireType(callback, 'function', 'cb');
  try {
    runLater(
      'fs.exists',
      byPath.access(path),
      () => callback(true),
      () => callback(false),
    );
  } catch {
    callback(false);
  }
}
hide(exists, promisified, (path: unknown) => new Promise(resolve => exists(path, resolve)));

function existsSync(path: unknown): boolean {
  try {
    runNow(byPath.access(path));
    return true;
  } catch {
    return false;
  }
}

for (const [name, prepare] of Object.entries<Prepare>({ ...byPath, ...byDescriptor })) define(name, prepare);

Object.assign(fs, fileStreams(fs));

const pairs = 'cp glob lchmod openAsBlob readv statfs';
lacks(
  fs,
  'fs.',
  `${pairs.replace(/\w+/g, '$& $&Sync')} mkdtempDisposableSync watch watchFile unwatchFile
  _toUnixTimestamp FileReadStream FileWriteStream Utf8Stream`,
);
