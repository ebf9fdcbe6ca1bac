// Web IDL for IndexedDB: interfaces over plain records of state, and the conversions of arguments. The words are Chromium's.

import { defineHandler, unwrap, wrap } from './idb-natives.ts';

const { DOMException, EventTarget, Number, String, TypeError } = globalThis;
const { create, defineProperty, entries, keys, setPrototypeOf } = Object;

/** An error that does not know yet which member has thrown it. */
class Fault {
  name: string;
  text: string;
  constructor(name: string, text: string) {
    this.name = name;
    this.text = text;
  }
}

export function fail(name: string, text: string): never {
  throw new Fault(name, text);
}

export const exception = (name: string, message: string) => new DOMException(message, name);

function worded(thrown: unknown, attempt: string) {
  if (!(thrown instanceof Fault)) return thrown;
  const message = `Failed to ${attempt}: ${thrown.text}`;
  return thrown.name === 'TypeError' ? new TypeError(message) : exception(thrown.name, message);
}

/** The number of arguments that it needs, and its steps. */
type Operation<This> = [
  required: number,
  steps: (state: This, first: unknown, second: unknown, ...rest: unknown[]) => unknown,
];

interface Members<State> {
  getters?: Record<string, (state: State) => unknown>;
  setters?: Record<string, (state: State, value: unknown) => void>;
  operations?: Record<string, Operation<State>>;
  statics?: Record<string, Operation<undefined>>;
  /** Types of events, separated by spaces. */
  handlers?: string;
}

/** The interface objects, by name. */
export const interfaces: Record<string, { prototype: object }> = {};

export function operation<This>(
  owner: string,
  name: string,
  [required, steps]: Operation<This>,
  stateOf: (receiver: unknown) => This,
) {
  const { [name]: method } = {
    [name](first: unknown, second: unknown, third: unknown, fourth: unknown) {
      const state = stateOf(this);
      try {
        if (arguments.length < required) {
          const needed = `${required} argument${required > 1 ? 's' : ''}`;
          fail('TypeError', `${needed} required, but only ${arguments.length} present.`);
        }
        return steps(state, first, second, third, fourth);
      } catch (thrown) {
        throw worded(thrown, `execute '${name}' on '${owner}'`);
      }
    },
  };
  return defineProperty(method, 'length', { value: required });
}

function accessor<State>(owner: string, name: string, members: Members<State>, stateOf: (receiver: unknown) => State) {
  const [read, write] = [members.getters![name], members.setters?.[name]];
  const { get, set } = Object.getOwnPropertyDescriptor(
    {
      get [name]() {
        try {
          return read(stateOf(this));
        } catch (thrown) {
          throw worded(thrown, `read the '${name}' property from '${owner}'`);
        }
      },
      set [name](value: unknown) {
        try {
          write!(stateOf(this), value);
        } catch (thrown) {
          throw worded(thrown, `set the '${name}' property on '${owner}'`);
        }
      },
    },
    name,
  )!;
  return { get, set: write && set, enumerable: true, configurable: true };
}

/** `kind` is that of the state behind its objects. Gives the prototype. */
export function defineInterface<State extends { kind: string }>(
  name: string,
  kind: State['kind'],
  parent: string | undefined,
  members: Members<State>,
): object {
  const { [name]: constructor } = {
    [name]: function () {
      throw new TypeError(`Failed to construct '${name}': Illegal constructor`);
    },
  };
  const base = parent === 'EventTarget' ? EventTarget : parent && interfaces[parent];
  const prototype = create(base ? base.prototype : Object.prototype);
  if (base) setPrototypeOf(constructor, base);
  defineProperty(constructor, 'prototype', { value: prototype, writable: false });
  defineProperty(prototype, 'constructor', { value: constructor, writable: true, configurable: true });
  defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });

  function stateOf(receiver: unknown) {
    const state = unwrap(receiver);
    if (state?.kind !== kind) throw new TypeError('Illegal invocation');
    return state as State;
  }
  for (const key in members.getters) defineProperty(prototype, key, accessor(name, key, members, stateOf));
  for (const [key, it] of entries(members.operations ?? {})) prototype[key] = operation(name, key, it, stateOf);
  for (const [key, it] of entries(members.statics ?? {})) {
    Object.assign(constructor, { [key]: operation(name, key, it, () => undefined) });
  }
  for (const type of members.handlers?.split(' ') ?? []) defineHandler(prototype, type);
  interfaces[name] = constructor;
  return prototype;
}

/** Gives a state its object. With a `parent`, even null, that is an event target. */
export function exposed<State extends { object: object }>(
  name: string,
  state: Omit<State, 'object'>,
  parent?: object | null,
): State {
  put(state, 'object', wrap(interfaces[name].prototype, state, parent));
  return state as State;
}

/** As an assignment, but past any setter on a prototype. */
export function put(object: object, key: PropertyKey, value: unknown) {
  defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

export const isObject = (value: unknown): value is Record<PropertyKey, unknown> =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

export const toText = (value: unknown) => (typeof value === 'string' ? value : `${value}`);

/** A name is only compared with others, as a property's is. So if it holds a random id, a time in it steers nothing. */
export const toName = (value: unknown) => keys({ [toText(value)]: true })[0];

export function toTextOrTexts(value: unknown): string | string[] {
  const isList = isObject(value) && value[Symbol.iterator] != null;
  return isList ? [...(value as unknown as Iterable<unknown>)].map(toText) : toText(value);
}

export function toDictionary(value: unknown, type: string): Record<string, unknown> {
  if (value == null) return create(null);
  return isObject(value) ? value : fail('TypeError', `The provided value is not of type '${type}'.`);
}

/** The first of the `values` is the default. */
export function toEnum<T extends string>(value: unknown, type: string, values: readonly T[]): T {
  const text = value === undefined ? values[0] : (toText(value) as T);
  if (values.includes(text)) return text;
  fail('TypeError', `The provided value '${text}' is not a valid enum value of type ${type}.`);
}

/** `[EnforceRange]`. */
export function toWhole(value: unknown, type: 'unsigned long' | 'unsigned long long') {
  const whole = Math.trunc(+(value as number));
  if (!Number.isFinite(whole)) fail('TypeError', `Value is not of type '${type}'.`);
  const most = type === 'unsigned long' ? 2 ** 32 - 1 : Number.MAX_SAFE_INTEGER;
  if (whole < 0 || whole > most) fail('TypeError', `Value is outside the '${type}' value range.`);
  return whole + 0;
}

interface Names {
  kind: 'names';
  object: object;
  names: string[];
}

const namesPrototype = defineInterface<Names>('DOMStringList', 'names', undefined, {
  getters: { length: ({ names }) => names.length },
  operations: {
    contains: [1, ({ names }, name) => names.includes(toText(name))],
    item: [1, ({ names }, index) => names[(index as number) >>> 0] ?? null],
  },
});
defineProperty(namesPrototype, Symbol.iterator, { value: Array.prototype.values, writable: true, configurable: true });

/** A sorted `DOMStringList`. */
export function namesOf(named: { name: string }[]) {
  const names = named.map(it => String(it.name)).sort();
  const { object } = exposed<Names>('DOMStringList', { kind: 'names', names });
  names.forEach((value, index) => defineProperty(object, index, { value, enumerable: true, configurable: true }));
  return object;
}
