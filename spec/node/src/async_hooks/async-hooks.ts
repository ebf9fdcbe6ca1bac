// `node:async_hooks`, for AsyncLocalStorage. https://nodejs.org/api/async_context.html

import { carry, runWith } from './context.ts';
import { requireType } from '../internal/errors.ts';
import { type Callback, context, lacks, withContext } from '../internal/natives.ts';

function bind(work: Callback): Callback {
  requireType(work, 'function', 'fn');
  return Object.defineProperty(carry(work), 'length', { value: work.length });
}

class AsyncLocalStorage {
  #defaultValue: unknown;
  #name: string;

  static bind = bind;

  static snapshot(): Callback {
    return carry((work: Callback, ...values: unknown[]) => work(...values));
  }

  constructor({ defaultValue, name = '' }: { defaultValue?: unknown; name?: string } = {}) {
    [this.#defaultValue, this.#name] = [defaultValue, `${name}`];
  }

  get name(): string {
    return this.#name;
  }

  getStore(): unknown {
    return context()?.has(this) ? context()!.get(this) : this.#defaultValue;
  }

  run(store: unknown, work: Callback, ...values: unknown[]): unknown {
    return runWith(this, store, () => work(...values));
  }

  exit(work: Callback, ...values: unknown[]): unknown {
    return this.run(undefined, work, ...values);
  }
}

class AsyncResource {
  #context = context();

  static bind(work: Callback, _type?: string, self?: unknown): Callback {
    return new AsyncResource().bind(work, self);
  }

  runInAsyncScope(work: Callback, self?: unknown, ...values: unknown[]): unknown {
    return withContext(this.#context, () => Reflect.apply(work, self, values));
  }

  bind(work: Callback, self?: unknown): Callback {
    return withContext(this.#context, () => bind(self === undefined ? work : work.bind(self)));
  }

  /** Only a hook could tell, and there are none. */
  emitDestroy(): this {
    return this;
  }
}

lacks(AsyncLocalStorage.prototype, "AsyncLocalStorage's ", 'enterWith disable withScope');
lacks(AsyncResource.prototype, "AsyncResource's ", 'asyncId triggerAsyncId');

export const asyncHooks = lacks(
  { AsyncLocalStorage, AsyncResource },
  'async_hooks.',
  'createHook executionAsyncId triggerAsyncId executionAsyncResource asyncWrapProviders',
);
