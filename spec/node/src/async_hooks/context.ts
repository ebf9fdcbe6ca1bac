// Values that follow asynchronous work, each under a key of its own.

import { context, withContext } from '../internal/natives.ts';

export function runWith<T>(key: object, value: unknown, work: () => T): T {
  return withContext(new Map(context()).set(key, value), work);
}

/** `work`, to be done later in the present context. */
export function carry<A extends unknown[], T>(work: (...values: A) => T): (...values: A) => T {
  const saved = context();
  return function (this: unknown, ...values) {
    return withContext(saved, () => Reflect.apply(work, this, values));
  };
}
