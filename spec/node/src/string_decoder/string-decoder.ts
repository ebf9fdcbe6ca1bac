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

export class StringDecoder {
  encoding: string;
  #held: Uint8Array = new Uint8Array();

  constructor(encoding?: string) {
    const names = ['utf8', 'utf16le', 'latin1', 'ascii', 'hex', 'base64', 'base64url'];
    this.encoding = names.find(name => codec(name) === codec(encoding || undefined))!;
  }

  write(chunk: Uint8Array | string): string {
    if (typeof chunk === 'string') return chunk;
    const bytes = Buffer.concat([this.#held, chunk]);
    const whole = bytes.length - incomplete(bytes, this.encoding);
    this.#held = new Uint8Array(bytes.subarray(whole));
    return bytes.toString(this.encoding, 0, whole);
  }

  end(chunk?: Uint8Array | string): string {
    const text = (chunk === undefined ? '' : this.write(chunk)) + codec(this.encoding).decode(this.#held);
    this.#held = new Uint8Array();
    return text;
  }
}

lacks(StringDecoder.prototype, "a StringDecoder's ", 'text lastChar lastNeed lastTotal');

export const stringDecoder = { StringDecoder };
