// What a lowered file calls for TypeScript's `experimentalDecorators`. `spec/script/src/compile/decorators.rs` makes the calls.

import { isObject } from '../internal/errors.ts';
import { type Callback, assume } from '../internal/natives.ts';

const { defineProperty, getOwnPropertyDescriptor, values } = Object;

/** The constructor that stands for a type. The compiler gives a global's name, `null`, or the value that has the type's name. */
function constructorOf(described: unknown): unknown {
  if (described === null) return undefined;
  if (typeof described === 'string') return (globalThis as any)[described] ?? Object;
  if (typeof described === 'function') return described;
  if (!isObject(described)) return Object;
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

export class Decorating {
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
    assume("Decorators' metadata is made from one file at a time, so a type's alias counts as `Object`.");
    return metadata(name, name === 'design:paramtypes' ? described.map(constructorOf) : constructorOf(described));
  }
}
