// Node's coded errors, and the checks on arguments that throw them. https://nodejs.org/api/errors.html

import { giveCode, inspect } from './natives.ts';
import { ofNode } from './realm.ts';

export type CodedError = Error & { code: string };

export function coded(kind: new (message: string) => Error, code: string, message: string): CodedError {
  return giveCode(ofNode(new kind(message)), code);
}

export function received(value: any): string {
  if (value == null) return `${value}`;
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object')
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, -1);
  const shown = inspect(typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value);
  return `type ${typeof value} (${shown})`;
}

const role = (name: string) => (name.includes('.') ? 'property' : 'argument');

/** `expected` completes "must be". */
export function invalidType(name: string, expected: string, value: unknown): CodedError {
  const message = `The "${name}" ${role(name)} must be ${expected}. Received ${received(value)}`;
  return coded(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

export function invalidValue(name: string, value: unknown, reason = 'is invalid'): CodedError {
  return coded(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${role(name)} '${name}' ${reason}. Received ${inspect(value)}`);
}

export function outOfRange(name: string, range: string, value: unknown): CodedError {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${inspect(value)}`;
  return coded(RangeError, 'ERR_OUT_OF_RANGE', message);
}

export function requireType(value: unknown, type: 'string' | 'number' | 'boolean' | 'function', name: string): void {
  if (typeof value !== type) throw invalidType(name, `of type ${type}`, value);
}

export function isObject(value: unknown): value is Record<PropertyKey, any> {
  return typeof value === 'object' && value !== null;
}

export function requireObject(value: unknown, name: string): void {
  if (!isObject(value) || Array.isArray(value)) throw invalidType(name, 'of type object', value);
}

export function requireNumber(value: number, name: string, least: number, most = Infinity): void {
  requireType(value, 'number', name);
  if (!(value >= least && value <= most))
    throw outOfRange(name, `>= ${least}${most < Infinity ? ` && <= ${most}` : ''}`, value);
}

export function requireInteger(value: number, name: string, least: number, most = Number.MAX_SAFE_INTEGER): void {
  requireType(value, 'number', name);
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value);
  requireNumber(value, name, least, most);
}
