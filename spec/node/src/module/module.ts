// `node:module`, for `createRequire`. https://nodejs.org/api/module.html

import { invalidValue, requireType } from '../internal/errors.ts';
import { lacks, ownFiles, refuse, requireFrom } from '../internal/natives.ts';
import { path } from '../path/path.ts';
import { fileURLToPath } from '../url/url.ts';

const requirePrototype = lacks(Object.create(Function.prototype), 'require.', 'resolve cache extensions main');

function createRequire(given: string | URL): (id: string) => unknown {
  const file = given instanceof URL || String(given).startsWith('file:') ? fileURLToPath(given) : given;
  if (typeof file !== 'string' || !path.isAbsolute(file)) {
    throw invalidValue('filename', given, 'must be a file URL object, file URL string, or absolute path string');
  }
  const folder = file.endsWith('/') ? path.resolve(file) : path.dirname(file);
  const [source] =
    ownFiles.find(([, own]) => path.dirname(own) === folder) ??
    refuse("`createRequire` for a folder that has none of the program's files");
  function require(id: string) {
    requireType(id, 'string', 'id');
    return requireFrom(source, id);
  }
  return Object.setPrototypeOf(require, requirePrototype);
}

export const moduleModule = lacks(
  { createRequire, globalPaths: [] },
  'module.',
  `_cache _pathCache _extensions isBuiltin _findPath _nodeModulePaths _resolveLookupPaths _load _resolveFilename
  syncBuiltinESMExports Module prototype registerHooks builtinModules runMain register constants enableCompileCache findPackageJSON
  flushCompileCache getCompileCacheDir stripTypeScriptTypes findSourceMap SourceMap getSourceMapsSupport setSourceMapsSupport`,
);
