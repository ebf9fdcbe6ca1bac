// The everyday part of `node:buffer`. https://nodejs.org/api/buffer.html

import { JUNK, bytesIn, newMemory, placedExtentOf } from './buffer-memory.ts';
import { defineNumbers } from './buffer-numbers.ts';
import { codec, isEncoding } from './encodings.ts';
import { invalidType, invalidValue, isObject, requireInteger, requireNumber } from '../internal/errors.ts';
import { assume, callWatcher, compareBytes, decodeDraws, findBytes, hide, lacks, refuse } from '../internal/natives.ts';

/** How many bytes the console shows. */
const SHOWN = 50;

/** In UTF-16 a match is of whole code units. */
function indexOfUnits(whole: Uint8Array, pattern: Uint8Array, start: number): number {
  const units = pattern.subarray(0, pattern.length & ~1);
  for (let from = start & ~1; units.length > 0;) {
    const found = findBytes(whole.subarray(from), units, false);
    if (found < 0) break;
    if (found % 2 === 0) return from + found;
    from += found + 1;
  }
  return -1;
}

function requireBytes(value: unknown, name: string): void {
  if (!(value instanceof Uint8Array)) throw invalidType(name, 'an instance of Buffer or Uint8Array', value);
}

function compare(left: Uint8Array, right: Uint8Array): number {
  requireBytes(left, 'buf1');
  requireBytes(right, 'buf2');
  return compareBytes(left, right);
}

const patternOf = (value: any, encoding?: unknown): Uint8Array =>
  typeof value === 'string' ? from(value, encoding) : value instanceof Uint8Array ? value : Uint8Array.of(value);

/** Takes the encoding, which may stand in place of any of the numbers, off the end. */
const takeEncoding = (rest: any[]): string | undefined => (typeof rest.at(-1) === 'string' ? rest.pop() : undefined);

// Each method that changes many bytes first lets `fs` look at them, since a pending write may take them as they are.
class Bytes extends Uint8Array {
  toString(encoding?: string, start = 0, end = this.length): string {
    return decodeDraws(this.subarray(Math.max(start, 0), Math.max(end, 0)), codec(encoding).decode);
  }

  toJSON() {
    return { type: 'Buffer', data: [...this] };
  }

  equals(other: Uint8Array): boolean {
    requireBytes(other, 'otherBuffer');
    return compare(this, other) === 0;
  }

  compare(target: Uint8Array, targetStart?: number, targetEnd?: number, start?: number, end?: number): number {
    requireBytes(target, 'target');
    return compare(this.subarray(start, end), target.subarray(targetStart, targetEnd));
  }

  copy(target: Uint8Array, targetStart = 0, start = 0, end = this.length): number {
    requireBytes(target, 'target');
    const part = this.subarray(start, end).subarray(0, Math.max(target.length - targetStart, 0));
    callWatcher();
    if (part.length > 0) target.set(part, targetStart);
    return part.length;
  }

  slice(start?: number, end?: number) {
    return this.subarray(start, end);
  }

  write(text: string, ...rest: any[]): number {
    const [encoding, [offset = 0, length = Infinity]] = [takeEncoding(rest), rest];
    requireInteger(offset, 'offset', 0, this.length);
    const room = this.subarray(offset, offset + length);
    callWatcher();
    // A character is written whole or not at all.
    return codec(encoding) === codec()
      ? new TextEncoder().encodeInto(text, room).written
      : from(text, encoding).copy(room);
  }

  fill(value: unknown, ...rest: any[]): this {
    const [pattern, part] = [patternOf(value === '' ? 0 : value, takeEncoding(rest)), this.subarray(rest[0], rest[1])];
    if (pattern.length === 0) throw invalidValue('value', value);
    callWatcher();
    part.set(pattern.subarray(0, part.length));
    for (let filled = pattern.length; filled < part.length; filled *= 2) part.copyWithin(filled, 0, filled);
    return this;
  }

  indexOf(value: unknown, ...rest: any[]): number {
    const encoding = takeEncoding(rest);
    const [pattern, given] = [patternOf(value, encoding), Math.trunc(rest[0]) || 0];
    const start = Math.min(Math.max(given < 0 ? this.length + given : given, 0), this.length);
    if (typeof value !== 'number' && pattern.length > 0 && codec(encoding) === codec('utf16le'))
      return indexOfUnits(this, pattern, start);
    const found = findBytes(this.subarray(start), pattern, false);
    return found < 0 ? found : start + found;
  }

  lastIndexOf(value: unknown, ...rest: any[]): number {
    const [pattern, given] = [patternOf(value, takeEncoding(rest)), Math.trunc(rest[0])];
    const start = Number.isNaN(given) ? this.length : given < 0 ? this.length + given : given;
    return findBytes(this.subarray(0, Math.max(start + pattern.length, 0)), pattern, true);
  }

  includes(value: unknown, ...rest: any[]): boolean {
    return this.indexOf(value, ...rest) >= 0;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const more = this.length - SHOWN;
    const shown = this.toString('hex', 0, SHOWN).replace(/..(?=.)/g, '$& ');
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''}>`;
  }
}

defineNumbers(Bytes.prototype);

// These are not documented, and parsers call them for speed.
for (const encoding of ['ascii', 'base64', 'base64url', 'latin1', 'hex', 'ucs2', 'utf8']) {
  const { toString, write } = Bytes.prototype;
  hide(Bytes.prototype, `${encoding}Slice`, function (this: Bytes, start?: number, end?: number) {
    return toString.call(this, encoding, start, end);
  });
  hide(Bytes.prototype, `${encoding}Write`, function (this: Bytes, text: string, offset = 0, length = Infinity) {
    return write.call(this, text, offset, length, encoding);
  });
}

for (const [index, name] of ['buffer', 'byteOffset'].entries()) {
  Object.defineProperty(Bytes.prototype, name, {
    configurable: true,
    get(this: Bytes) {
      return placedExtentOf(this)[index];
    },
  });
}

/** A copy, which lies in the pool if it is small. */
function pooled(source: ArrayLike<number>): Bytes {
  const bytes = new Bytes(newMemory(typeof source.length === 'number' && source.length > 0 ? source.length : 0));
  if (bytes.length > 0) bytes.set(source);
  return bytes;
}

/** A copy with memory of its own, as Node's native code makes them. */
export const unpooled = (source: ArrayLike<number>): Bytes => new Bytes(source);

function from(value: any, encodingOrOffset?: any, length?: number): Bytes {
  if (typeof value === 'string') return pooled(codec(encodingOrOffset || undefined).encode(value));
  if (value instanceof ArrayBuffer) return new Bytes(value, encodingOrOffset, length);
  if (value instanceof String) return from(value.valueOf(), encodingOrOffset);
  if (isObject(value) && value.length !== undefined) return pooled(value as ArrayLike<number>);
  if (value?.type === 'Buffer' && Array.isArray(value.data)) return pooled(value.data);
  const expected = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';
  const error = invalidType('first', expected, value);
  throw Object.assign(error, { message: error.message.replace('"first"', 'first') });
}

function alloc(size: number, fill?: unknown, encoding?: string): Bytes {
  requireNumber(size, 'size', 0, Number.MAX_SAFE_INTEGER);
  return fill === undefined ? new Bytes(size) : new Bytes(size).fill(fill, ...(encoding ? [encoding] : []));
}

function allocUnsafe(size: number, memoryOf: (size: number) => ArrayBuffer): Bytes {
  requireNumber(size, 'size', 0, Number.MAX_SAFE_INTEGER);
  assume('What `Buffer.allocUnsafe` gives is full of the byte 0xa5, which stands for whatever the memory held.');
  const bytes = new Bytes(memoryOf(size));
  bytesIn(bytes).fill(JUNK);
  return bytes;
}

function concat(list: Uint8Array[], length?: number): Bytes {
  if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
  list.forEach((part, index) => requireBytes(part, `list[${index}]`));
  if (length !== undefined) requireInteger(length, 'length', 0);
  const whole = new Bytes(newMemory(list.length && (length ?? list.reduce((sum, part) => sum + part.length, 0))));
  list.reduce((offset, part) => offset + Bytes.prototype.copy.call(part, whole, offset), 0);
  return whole;
}

function byteLength(value: any, encoding?: string): number {
  if (typeof value === 'string') return codec(isEncoding(encoding) ? encoding : undefined).encode(value).length;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
}

/** It is deprecated, and old packages still call it. */
export function Buffer(value: any, ...rest: any[]): Uint8Array {
  if (typeof value !== 'number') return from(value, ...rest);
  if (typeof rest[0] === 'string') throw invalidType('string', 'of type string', value);
  return alloc(value);
}
Buffer.prototype = Bytes.prototype;
Buffer.from = from;
Buffer.of = (...bytes: number[]) => unpooled(bytes);
Buffer.alloc = alloc;
Buffer.allocUnsafe = (size: number) => allocUnsafe(size, newMemory);
Buffer.allocUnsafeSlow = (size: number) => allocUnsafe(size, size => new ArrayBuffer(size));
Buffer.isBuffer = (value: unknown) => value instanceof Bytes;
Buffer.isEncoding = isEncoding;
Buffer.compare = compare;
Buffer.concat = concat;
Buffer.byteLength = byteLength;
hide(Buffer, Symbol.species, Bytes);
hide(Bytes.prototype, 'constructor', Object.setPrototypeOf(Buffer, Uint8Array));
hide(Bytes.prototype, 'toLocaleString', Bytes.prototype.toString);

lacks(Bytes.prototype, "Buffer's ", 'inspect parent offset');
Object.defineProperty(Buffer, 'poolSize', {
  get: () => 65536,
  set: () => refuse('setting `Buffer.poolSize`'),
  enumerable: true,
});
lacks(Buffer, 'Buffer.', 'copyBytesFrom');

const bytesOf = (input: any) => (input instanceof ArrayBuffer ? new Uint8Array(input) : bytesIn(input));
const isAscii = (input: unknown) => bytesOf(input).every(byte => byte < 128);
/** What is not valid does not survive the way to a text and back. */
const isUtf8 = (input: unknown) =>
  compareBytes(codec().encode(codec().decode(bytesOf(input))) as Uint8Array, bytesOf(input)) === 0;

const LIMITS = { MAX_LENGTH: Number.MAX_SAFE_INTEGER, MAX_STRING_LENGTH: 536_870_888 };

export const buffer = lacks(
  {
    ...{ Buffer, atob, btoa, Blob, File, kMaxLength: LIMITS.MAX_LENGTH, kStringMaxLength: LIMITS.MAX_STRING_LENGTH },
    ...{ constants: LIMITS, INSPECT_MAX_BYTES: SHOWN, isAscii, isUtf8 },
  },
  'buffer.',
  'transcode resolveObjectURL',
);
