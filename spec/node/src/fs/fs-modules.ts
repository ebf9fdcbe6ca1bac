// Modules are compiled from the disk. So one that the program itself has written must not be taken for missing, or as it was.

import { isFolder, knownEntry } from './fs-tree.ts';
import { refuse, setModuleGuard } from '../internal/natives.ts';
import { path as paths } from '../path/path.ts';
import { fileURLToPath } from '../url/url.ts';

export function isWritten(path: string): boolean {
  const entry = knownEntry(path);
  if (!entry || isFolder(entry)) return false;
  const { content } = entry;
  if (typeof content === 'string') return entry.ownPath !== path;
  return content instanceof Uint8Array || content.path !== path;
}

/** The file that a path names by one of these endings, if the program has written it. */
export function writtenModule(base: string, endings: string[]): string | undefined {
  if (!knownEntry(paths.dirname(base))) return;
  return ['', ...endings, ...endings.map(ending => `/index${ending}`)].map(ending => base + ending).find(isWritten);
}

export const refuseWritten = (path: string): never => refuse(`loading \`${path}\`, which the program has written,`);

setModuleGuard((referrer, specifier) => {
  const [from, to] = [referrer, specifier.split('?')[0]].map(it => (it.startsWith('file:/') ? fileURLToPath(it) : it));
  const written = writtenModule(paths.resolve(paths.dirname(from), to), ['.js', '.json']);
  if (written) refuseWritten(written);
});
