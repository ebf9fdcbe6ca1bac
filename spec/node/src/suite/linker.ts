// What a lowered module calls for its imports and exports. `spec/script/src/compile/lower.rs` makes those calls.

import { Decorating } from './decorators.ts';
import type { Form } from './gates.ts';
import { dirname, host } from './resolve.ts';
import { isObject } from '../internal/errors.ts';
import { type Callback, assume } from '../internal/natives.ts';
import { url } from '../url/url.ts';

const { create, defineProperty, getOwnPropertyDescriptor, hasOwn, keys } = Object;

/** A module's exports. They may have a `then`, so no promise is resolved with them alone. */
export type Box = [exports: any];

export interface Importer {
  /** Only if the importer `waits` may it give a promise. */
  load(request: string, waits: boolean): Box | Promise<Box>;
  import(request: string): Promise<unknown>;
  /** What `import.meta` has beside the file's own names. */
  meta?: object;
}

/** The exports that are those of an ES module, and so are their own namespace. */
export const namespaces = new WeakSet<object>();
const copies = new WeakMap<object, object>();
/** The built-in modules that have been handed out. */
const builtIns = new WeakSet<object>();
/** Whether TypeScript's `import * as` gives CommonJS's exports themselves, as it does without `esModuleInterop`. */
export const interop = { isOff: false };

const hasMembers = (value: unknown): value is Record<string, any> => isObject(value) || typeof value === 'function';

export function builtIn(name: string): any {
  const exports = host.builtIns[name]();
  builtIns.add(exports);
  return exports;
}

/** Whether its `default` is what a default import gives. */
function isMarked(exports: any, form: Form): boolean {
  if (!hasMembers(exports) || namespaces.has(exports)) return hasMembers(exports);
  return form !== 'plain' && Boolean(exports.__esModule) && (form !== 'vite' || 'default' in exports);
}

/** What `import * as` gives. */
export function namespaceOf(exports: any, form: Form): any {
  if (isMarked(exports, form) || (form === 'typescript' && interop.isOff)) return exports;
  if (!hasMembers(exports)) return { __proto__: null, default: exports };
  if (!copies.has(exports)) {
    // What the model lacks of a built-in module cannot be copied, so it is inherited.
    const copy = create(builtIns.has(exports) ? exports : null);
    for (const key of builtIns.has(exports) ? [] : keys(exports))
      defineProperty(copy, key, { ...getOwnPropertyDescriptor(exports, key), configurable: true });
    copies.set(exports, defineProperty(copy, 'default', { value: exports, enumerable: true, configurable: true }));
  }
  return copies.get(exports);
}

export class Linker extends Decorating {
  #file: string;
  #exports: any;
  #form: Form;
  #importer: Importer;

  constructor(file: string, exports: object, form: Form, importer: Importer) {
    super();
    [this.#file, this.#exports, this.#form, this.#importer] = [file, exports, form, importer];
  }

  override metadata(name: string, described: unknown): Callback | undefined {
    const decorator = super.metadata(name, described);
    if (decorator)
      assume("Decorators' metadata is made from one file at a time, so a type's alias counts as `Object`.");
    return decorator;
  }

  /** The file has module syntax. Gives its `import.meta`. */
  begin(): object {
    const [file, isTranspiled] = [this.#file, this.#form !== 'plain' && this.#form !== 'vite'];
    namespaces.add(this.#exports);
    if (this.#form !== 'vite') defineProperty(this.#exports, '__esModule', { value: true });
    if (!isTranspiled) defineProperty(this.#exports, Symbol.toStringTag, { value: 'Module' });
    return { url: url.pathToFileURL(file).href, filename: file, dirname: dirname(file), ...this.#importer.meta };
  }

  load(request: string, waits: boolean): Box | Promise<Box> {
    return this.#importer.load(request, waits);
  }

  import(request: unknown): Promise<unknown> {
    return this.#importer.import(`${request}`);
  }

  namespace(exports: unknown): object {
    return namespaceOf(exports, this.#form);
  }

  /** An object whose `default` is what a default import gives. */
  withDefault(exports: unknown): unknown {
    return isMarked(exports, this.#form) ? exports : { default: exports };
  }

  /** Exports a member of `holder` by this name, or else the holder itself. */
  forward(name: string, holder: any, member?: string): void {
    const get = () => (member === undefined ? holder : holder[member]);
    defineProperty(this.#exports, name, { get, enumerable: true, configurable: true });
  }

  forwardAll(exports: unknown): void {
    for (const name of hasMembers(exports) ? keys(exports) : [])
      if (name !== 'default' && name !== '__esModule' && !hasOwn(this.#exports, name))
        this.forward(name, exports, name);
  }
}
