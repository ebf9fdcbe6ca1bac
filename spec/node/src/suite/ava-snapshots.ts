// AVA's snapshots, which are read and never written. The project's own `cbor` and `concordance` decode and compare them.

import { createRequire } from './commonjs.ts';
import type { Job } from './job.ts';
import { IMPORT, REQUIRE, basename, dirname, existsSync, findIfAny, findPackage } from './resolve.ts';
import { join, readFileSync, relative, resolve } from './resolve.ts';
import { refuse } from '../internal/natives.ts';
import { zlib } from '../zlib/zlib.ts';

const VERSION = 3;
/** After the first line come the version and a SHA-256. */
const HEAD_BYTES = 2 + 32;

/** One of the packages that AVA itself depends on, if it is installed. */
export function packageOfAva(root: string, name: string): any {
  const entry = findPackage(root, [], 'ava', IMPORT);
  const file = entry && findIfAny(entry, name, REQUIRE)?.path;
  return file && createRequire(file)(file);
}

function pathOf({ root, file, options }: Job): string {
  const [folder, name] = [dirname(file), `${basename(file)}.snap`];
  const way = relative(root, folder);
  if (options.snapshotDir) return join(resolve(root, options.snapshotDir), way, name);
  const has = (name: string) => way.split('/').includes(name);
  return join(folder, has('__tests__') ? '__snapshots__' : has('test') || has('tests') ? 'snapshots' : '', name);
}

/** Gives a function that says whether a value is like a test's snapshot. One that is missing passes. */
export function readSnapshots(job: Job): (title: string, index: number, value: unknown) => boolean {
  if (!existsSync(pathOf(job))) return () => true;
  const [cbor, concordance] = ['cbor', 'concordance'].map(name => packageOfAva(job.root, name));
  const bytes: any = readFileSync(pathOf(job));
  const start = bytes.indexOf('\n') + 1;
  if (!cbor || !concordance || bytes.length < start + HEAD_BYTES || bytes.readUInt16LE(start) !== VERSION)
    return () => refuse('a snapshot of this version of AVA');
  const { blocks } = cbor.decode((zlib as any).gunzipSync(bytes.subarray(start + HEAD_BYTES)));
  return (title, index, value) => {
    const data = blocks.find((block: any) => block.title === title)?.snapshots[index]?.data;
    return !data || concordance.compareDescriptors(concordance.deserialize(data), concordance.describe(value));
  };
}
