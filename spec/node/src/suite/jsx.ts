// What the configurations of transpilers say of JSX. `checker/loopcheck/src/load/tsconfig.rs` reads the result.

/** What is left out is taken from `tsconfig.json`, or has its usual value. */
export interface Jsx {
  isClassic?: boolean;
  /** It counts only if `tsconfig.json` does not say either. */
  isClassicByDefault?: boolean;
  importSource?: string;
  factory?: string;
  fragment?: string;
  /** Imports that each file with JSX gets. */
  inject?: string;
  /** Why JSX cannot be compiled as the project would. */
  refusal?: string;
}

/** Babel, SWC and oxc all have these names. */
export function jsxOfBabel({ runtime, importSource, pragma, pragmaFrag }: any = {}): Jsx {
  return { isClassic: runtime && runtime === 'classic', importSource, factory: pragma, fragment: pragmaFrag };
}

export function jsxOfEsbuild({ jsx, jsxImportSource, jsxFactory, jsxFragment }: any): Jsx {
  const isClassic = jsx === 'transform' || (jsx === 'automatic' ? false : undefined);
  return { isClassic, importSource: jsxImportSource, factory: jsxFactory, fragment: jsxFragment };
}

/** A later one's settings beat an earlier one's. */
export const joinJsx = (...all: Jsx[]): Jsx =>
  Object.fromEntries(all.flatMap(Object.entries).filter(([, value]) => value !== undefined));
