// `node:string_decoder`. https://nodejs.org/api/string_decoder.html

import { Buffer } from '../buffer/buffer.ts';
import { codec } from '../buffer/encodings.ts';
import { lacks } from '../internal/natives.ts';

/** How many bytes at the end belong to a character, or a group, that is not complete. */
function incomplete(bytes: Uint8Array, encoding: string): number {
  if (encoding.startsWith('base64')) return bytes.length % 3;
  if (encoding === 'utf16le') {
    const odd = bytes.length % 2;
    return odd + ((bytes[bytes.length - odd - 1] & 0xfc) === 0xd8 ? 2 : 0);
  }
  for (let count = 1; encoding === 'utf8' && count <= Math.min(3, bytes.length); count++) {
    const ones = Math.clz32(~bytes[bytes.length - count] << 24);
    if (ones !== 1) return ones > count && ones <= 4 ? count : 0;
  }
  return 0;
}

const HELD = Symbol('kNativeDecoder');

export interface StringDecoder {
  encoding: string;
  [HELD]: Uint8Array;
  write(chunk: Uint8Array | string): string;
  end(chunk?: Uint8Array | string): string;
}

/** It is no class, since libraries call it on objects of their own. */
export const StringDecoder = function StringDecoder(this: StringDecoder, encoding?: string): void {
  const names = ['utf8', 'utf16le', 'latin1', 'ascii', 'hex', 'base64', 'base64url'];
  this.encoding = names.find(name => codec(name) === codec(encoding || undefined))!;
  this[HELD] = new Uint8Array();
} as unknown as { new (encoding?: string): StringDecoder; prototype: StringDecoder };

StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === 'string') return chunk;
  const bytes = Buffer.concat([this[HELD], chunk]);
  const whole = bytes.length - incomplete(bytes, this.encoding);
  this[HELD] = new Uint8Array(bytes.subarray(whole));
  return bytes.toString(this.encoding, 0, whole);
};

StringDecoder.prototype.end = function (chunk) {
  const text = (chunk === undefined ? '' : this.write(chunk)) + codec(this.encoding).decode(this[HELD]);
  this[HELD] = new Uint8Array();
  return text;
};

lacks(StringDecoder.prototype, "a StringDecoder's ", 'text lastChar lastNeed lastTotal');

export const stringDecoder = { StringDecoder };
