// Evaluates a runner's configuration file. What it imports of the runner and of plugins is never loaded.

import { importFile, loading } from './commonjs.ts';
import type { Box } from './linker.ts';
import { namespaces } from './linker.ts';
import { WITH_TYPESCRIPT, existsSync, isInstalled, join, readWith } from './resolve.ts';

/** The first of these names that the folder has. */
export const firstFile = (folder: string, names: string[]) => names.map(name => join(folder, name)).find(existsSync);

export const withEndings = (stem: string, endings: string) => endings.split(' ').map(ending => `${stem}.${ending}`);

/** Makes an object the exports of an ES module. */
export function asModule(exports: object): Box {
  namespaces.add(exports);
  return [exports];
}

/** JSON may have comments. */
export const parseLoosely = (file: string) =>
  readWith(file, 'JSON', text => new Function(`return (${text.trim() || '{}'}\n);`)());

/** Its default export. */
export async function evaluate(
  file: string,
  provide: (request: string) => Box | undefined = () => undefined,
): Promise<any> {
  if (/\.jsonc?$/.test(file)) return parseLoosely(file);
  loading.formOf = other => (isInstalled(other) ? 'plain' : 'babel');
  loading.rulesFor = from =>
    isInstalled(from) ? {} : { ...WITH_TYPESCRIPT, conditions: ['node', 'import', 'require'] };
  loading.provide = provide;
  const [exports] = await importFile(file, true);
  return exports?.__esModule ? exports.default : exports;
}
