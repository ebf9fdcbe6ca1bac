// What compiled classes call for their decorators: see `decorators.rs` and `legacy_decorators.rs` in `spec/script/src/compile`.
// A page loads this file too, so it imports nothing.

type Callback = (...values: any[]) => any;

const { create, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, values } = Object;

/** The constructor that stands for a type. The compiler gives a global's name, `null`, or the value that has the type's name. */
function constructorOf(described: unknown): unknown {
  if (described === null) return undefined;
  if (typeof described === 'string') return (globalThis as any)[described] ?? Object;
  if (typeof described === 'function') return described;
  if (typeof described !== 'object') return Object;
  // An enum maps each number back to its name.
  const members = values(described);
  const numbers = members.filter(member => typeof member === 'number').length;
  if (members.length === 0 || members.some(member => !/string|number/.test(typeof member))) return Object;
  return numbers === 0 ? String : 2 * numbers === members.length ? Number : Object;
}

function decorateMember(decorators: Callback[], home: object, key: PropertyKey, first?: PropertyDescriptor): void {
  const last = decorators.reduceRight((descriptor, decorate) => decorate?.(home, key, descriptor) || descriptor, first);
  if (last) defineProperty(home, key, last);
}

interface Member {
  decorators: Callback[];
  kind: 'method' | 'getter' | 'setter' | 'accessor' | 'field';
  name: string;
  isStatic: boolean;
  /** What its first value passes through, and what runs once it has that. */
  filters: Callback[];
  initializers: Callback[];
}

const SLOTS = { method: 'value', getter: 'get', setter: 'set' } as const;

function functionOr<T>(value: unknown, otherwise: T): Callback | T {
  if (value !== undefined && typeof value !== 'function') throw new TypeError('Function expected');
  return (value as Callback | undefined) ?? otherwise;
}

/** Calls each decorator, the last first, and gives its result to `take`. */
function decorateBy(decorators: Callback[], context: object, added: Callback[], get: Callback, take: Callback): void {
  for (const decorate of decorators.toReversed()) {
    let isOver = false;
    function addInitializer(initializer: Callback) {
      if (isOver) throw new TypeError('Cannot add initializers after decoration has completed');
      added.push(functionOr(initializer ?? null, initializer));
    }
    take(decorate(get(), { ...context, addInitializer }));
    isOver = true;
  }
}

/** A class with standard decorators, while it is defined and whenever it makes an instance. */
class Decorated {
  #decorators: Callback[];
  #name: string;
  #members = new Map<number, Member>();
  #class: unknown;
  /** What the decorators of methods have added for instances and for the class, and what those of the class have. */
  #added = { instance: [] as Callback[], static: [] as Callback[], class: [] as Callback[] };

  constructor(decorators: Callback[], name: string) {
    [this.#decorators, this.#name] = [decorators, name];
  }

  add(id: number, decorators: Callback[], kind: Member['kind'], name: string, isStatic: boolean): void {
    this.#members.set(id, { decorators, kind, name, isStatic, filters: [], initializers: [] });
  }

  /** Gives the class that takes the place of this one. */
  apply(original: any): unknown {
    const key = (Symbol as any).metadata ?? Symbol.for('Symbol.metadata');
    const metadata = create(getPrototypeOf(original)[key] ?? null);
    const rank = ({ kind, isStatic }: Member) => (kind === 'field' ? 2 : 0) + (isStatic ? 0 : 1);
    for (const member of [...this.#members.values()].sort((one, other) => rank(one) - rank(other)))
      this.#decorate(member, member.isStatic ? original : original.prototype, metadata);
    let current = original;
    const context = { kind: 'class', name: this.#name, metadata };
    const take = (result: unknown) => (current = functionOr(result, current));
    decorateBy(this.#decorators, context, this.#added.class, () => current, take);
    defineProperty(current, key, { value: metadata, writable: true, enumerable: true, configurable: true });
    return (this.#class = current);
  }

  #decorate({ decorators, kind, name, isStatic, filters, initializers }: Member, home: object, metadata: object): void {
    const access = {
      has: (object: object) => name in object,
      ...(kind !== 'setter' && { get: (object: any) => object[name] }),
      ...(kind !== 'getter' &&
        kind !== 'method' && { set: (object: any, value: unknown) => void (object[name] = value) }),
    };
    const context = { kind, name, static: isStatic, private: false, access, metadata };
    const addFilter = (given: unknown) => given !== undefined && filters.unshift(functionOr(given, given as Callback));
    if (kind === 'field') return decorateBy(decorators, context, initializers, () => undefined, addFilter);
    const own: any = getOwnPropertyDescriptor(home, name);
    if (kind === 'accessor') {
      function take(result: any) {
        if (result === undefined) return;
        if (typeof result !== 'object' || result === null) throw new TypeError('Object expected');
        Object.assign(own, { get: functionOr(result.get, own.get), set: functionOr(result.set, own.set) });
        addFilter(result.init);
      }
      decorateBy(decorators, context, initializers, () => ({ get: own.get, set: own.set }), take);
    } else {
      const [slot, added] = [SLOTS[kind], this.#added[isStatic ? 'static' : 'instance']];
      const take = (result: unknown) => (own[slot] = functionOr(result, own[slot]));
      decorateBy(decorators, context, added, () => own[slot], take);
    }
    defineProperty(home, name, own);
  }

  /** The class, or an instance, is about to get its fields. */
  start(object: object): void {
    for (const initialize of this.#added[object === this.#class ? 'static' : 'instance']) initialize.call(object);
  }

  initial(id: number, object: object, value: unknown): unknown {
    return this.#members.get(id)!.filters.reduce((current, filter) => filter.call(object, current), value);
  }

  defined(id: number, object: object): void {
    for (const initialize of this.#members.get(id)!.initializers) initialize.call(object);
  }

  finish(decorated: object): void {
    for (const initialize of this.#added.class) initialize.call(decorated);
  }
}

export class Decorating {
  beginClass(decorators: Callback[], name: string): Decorated {
    return new Decorated(decorators, name);
  }

  decorateClass(decorators: Callback[], constructor: unknown): unknown {
    return decorators.reduceRight((current, decorate) => decorate?.(current) || current, constructor);
  }

  decorateMethod(decorators: Callback[], home: object, key: PropertyKey): void {
    decorateMember(decorators, home, key, getOwnPropertyDescriptor(home, key));
  }

  decorateField(decorators: Callback[], home: object, key: PropertyKey): void {
    decorateMember(decorators, home, key);
  }

  ofParameter(decorate: Callback, index: number): Callback {
    return (home, key) => void decorate(home, key, index);
  }

  /** Nothing, unless the program has loaded `reflect-metadata` or its like. */
  metadata(name: string, described: any): Callback | undefined {
    const { metadata } = Reflect as any;
    if (typeof metadata !== 'function') return;
    return metadata(name, name === 'design:paramtypes' ? described.map(constructorOf) : constructorOf(described));
  }
}

export const decorating = new Decorating();
