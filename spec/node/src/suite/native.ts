// For the runners that leave loading to Node: what they load first, and with which hooks.

import { importNatively, loading } from './commonjs.ts';
import type { Job } from './job.ts';
import { type Box, interop } from './linker.ts';
import {
  IMPORT,
  REQUIRE,
  WITH_TYPESCRIPT,
  existsSync,
  find,
  findIfAny,
  isInstalled,
  join,
  readFileSync,
} from './resolve.ts';

/** The packages for which the runner itself stands in, by name. */
export const provided: Record<string, unknown> = Object.create(null);

export function followTsconfig(root: string): void {
  const file = join(root, 'tsconfig.json');
  interop.isOff =
    existsSync(file) &&
    !/"(extends"|esModuleInterop"\s*:\s*true|module"\s*:\s*"node)/i.test(readFileSync(file, 'utf8'));
}

/** What each of the job's first modules exports. */
export async function setUp({ root, setup, form, readsTsconfig }: Job): Promise<Box[]> {
  if (form === 'typescript') followTsconfig(root);
  loading.formOf = file => (form && !isInstalled(file) && !file.endsWith('.mjs') ? form : 'native');
  loading.rulesFor = from =>
    (form || /\.[cm]?ts$/.test(from)) && !isInstalled(from) ? { ...WITH_TYPESCRIPT, readsTsconfig } : {};
  loading.provide = request => (request in provided ? [provided[request]] : undefined);
  const [from, loaded]: [string, Box[]] = [join(root, 'package.json'), []];
  const rules = { ...REQUIRE, ...WITH_TYPESCRIPT };
  for (const request of setup) {
    const found =
      findIfAny(from, join(root, request), rules) ?? findIfAny(from, request, rules) ?? find(from, request, IMPORT);
    loaded.push(await importNatively(found.path));
  }
  return loaded;
}
