// `process.chdir`, by which tests work in a folder of their own.

import { onPath } from '../fs/fs-arguments.ts';
import { runNow, widenPending } from '../fs/fs-pool.ts';
import { type Call, isFolder, locate, systemError } from '../fs/fs-tree.ts';
import { requireType } from '../internal/errors.ts';
import { process } from '../internal/natives.ts';

const { cwd: first } = process;
let current: string | undefined;

export const cwd = (): string => current ?? first();

export function chdir(given: unknown): void {
  requireType(given, 'string', 'directory');
  widenPending();
  const change = onPath(true, given, path => {
    const call: Call = ['chdir', cwd(), path];
    const [, , entry, real] = locate(path, call);
    if (!isFolder(entry)) throw systemError(entry ? 'ENOTDIR' : 'ENOENT', call);
    current = real;
  });
  runNow(change);
}
