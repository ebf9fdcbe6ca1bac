// How an error gets from a worker to its parent. Unlike a structured clone it keeps all its plain properties, such as a `code`.

import { at, brand, here, inspect, placeOf } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';

const KINDS = { AggregateError, Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const clone = structuredClone;

type Property = [key: string, value: unknown, isEnumerable: boolean];

/** It holds only what can be cloned. `carrier` is an error of the same place. */
export type Description =
  | { kind: keyof typeof KINDS; carrier: Error; properties: Property[]; cause?: Description }
  | { symbol: string }
  | { value: unknown };

function chainOf(object: object | null): object[] {
  return object === null ? [] : [object, ...chainOf(Object.getPrototypeOf(object))];
}

function describeParts(error: any, seen: Set<unknown>): Description {
  const chain = chainOf(error);
  const classes = chain.map(link => Object.getOwnPropertyDescriptor(link, 'constructor')?.value?.name);
  const kind = classes.find(name => Object.hasOwn(KINDS, name));
  const found = new Map<string, Property>();
  for (const link of chain.reverse()) {
    for (const key of Object.getOwnPropertyNames(link).filter(key => key !== '__proto__')) {
      const { get, value, enumerable } = Object.getOwnPropertyDescriptor(link, key)!;
      try {
        found.set(key, [key, get ? get.call(error) : value, Boolean(enumerable)]);
      } catch {
        // A getter that throws is left out.
      }
    }
  }
  const cause = found
    .get('cause')
    ?.splice(1, 1, undefined)
    .map(it => describeError(it, seen))[0];
  const properties = [...found.values()].filter(
    ([, value]) => typeof value !== 'function' && typeof value !== 'symbol',
  );
  const carrier = at(placeOf(error) ?? here(), () => new Error());
  return clone(kind ? { kind, carrier, properties, cause } : { value: error });
}

export function describeError(error: unknown, seen = new Set<unknown>()): Description {
  if (typeof error === 'symbol') return { symbol: error.description ?? '' };
  if (seen.has(error)) return { value: '[Circular object]' };
  const isError = brand(error) === 'Error' && !(Symbol.toStringTag in (error as object));
  const ways = [...(isError ? [() => describeParts(error, seen.add(error))] : []), () => ({ value: clone(error) })];
  for (const way of ways) {
    try {
      return way();
    } catch {
      // It holds something that cannot be cloned.
    }
  }
  return { value: inspect(error) };
}

export function errorFrom(description: Description): unknown {
  if ('symbol' in description) return Symbol.for(description.symbol);
  if ('value' in description) return description.value;
  const { kind, carrier, properties, cause } = description;
  for (const [key, given, enumerable] of properties) {
    const value = key === 'cause' ? errorFrom(cause!) : given;
    Object.defineProperty(carrier, key, { value, enumerable, writable: true, configurable: true });
  }
  return ofNode(Object.setPrototypeOf(carrier, KINDS[kind].prototype));
}
