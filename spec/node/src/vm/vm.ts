// `node:vm`, in the program's own context. https://nodejs.org/api/vm.html

import { requireType } from '../internal/errors.ts';
import { lacks, refuse } from '../internal/natives.ts';

const { eval: evaluate, Function } = globalThis;

function runInThisContext(code: string, options?: { timeout?: number }): unknown {
  if (options?.timeout !== undefined) refuse('the option `timeout` of `vm`');
  // A script shares these with the other scripts, and `eval` keeps them to itself.
  if (/^(let|const|class)\s/m.test(code)) refuse('a top-level `let`, `const` or `class` in a script of `vm`');
  return evaluate(code);
}

class Script {
  #code: string;

  constructor(code: unknown) {
    this.#code = `${code}`;
  }

  runInThisContext(options?: object): unknown {
    return runInThisContext(this.#code, options);
  }
}
lacks(Script.prototype, "a script's ", 'runInContext runInNewContext createCachedData');

function compileFunction(code: string, parameters: string[] = [], options?: Record<string, unknown>) {
  requireType(code, 'string', 'code');
  if (options?.parsingContext ?? options?.contextExtensions) refuse('`vm.compileFunction` in another context');
  return new Function(...parameters, code);
}

export const vm = lacks(
  {
    Script,
    compileFunction,
    runInThisContext,
    createScript: (code: string) => new Script(code),
    isContext: () => false,
  },
  'vm.',
  'createContext runInContext runInNewContext measureMemory constants',
);
