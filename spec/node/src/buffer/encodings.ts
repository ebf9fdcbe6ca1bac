// Node's character encodings. https://nodejs.org/api/buffer.html#buffers-and-character-encodings

import { coded } from '../internal/errors.ts';
import { base64Text, format, latin1Text, lowBytes } from '../internal/natives.ts';

interface Codec {
  encode(text: string): ArrayLike<number>;
  decode(bytes: Uint8Array): string;
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder('utf-8', { ignoreBOM: true })];
const unitsOf = (text: string) => text.split('').map(unit => unit.charCodeAt(0));
const textOf = (units: Iterable<number>) => Array.from(units, unit => String.fromCharCode(unit)).join('');
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Cuts digits of six bits into bytes, and drops what is left over. */
function regroup(digits: number[]): number[] {
  const result = [];
  let [held, bits] = [0, 0];
  for (const digit of digits) {
    [held, bits] = [((held & 0xff) << 6) | digit, bits + 6];
    if (bits >= 8) result.push((held >> (bits -= 8)) & 0xff);
  }
  return result;
}

function base64(isForUrl: boolean): Codec {
  const valueOf = (digit: string) => Math.max(`${DIGITS}+/`.indexOf(digit), `${DIGITS}-_`.indexOf(digit));
  return {
    encode: text => regroup([...text.split('=')[0]].map(valueOf).filter(value => value >= 0)),
    decode(bytes) {
      const text = base64Text(bytes, isForUrl);
      return isForUrl ? text : text.padEnd(Math.ceil(text.length / 4) * 4, '=');
    },
  };
}

const utf8: Codec = { encode: text => encoder.encode(text), decode: bytes => decoder.decode(bytes) };
const latin1: Codec = { encode: lowBytes, decode: bytes => latin1Text(bytes, 0xff) };
const ascii: Codec = { encode: lowBytes, decode: bytes => latin1Text(bytes, 0x7f) };
const hex: Codec = {
  encode: text => (text.match(/[\da-f]{2}/giy) ?? []).map(pair => parseInt(pair, 16)),
  decode: bytes => Array.from(bytes, byte => byte.toString(16).padStart(2, '0')).join(''),
};
const utf16: Codec = {
  encode: text => unitsOf(text).flatMap(unit => [unit & 0xff, unit >> 8]),
  decode: bytes =>
    textOf(Array.from({ length: bytes.length >> 1 }, (_, index) => bytes[2 * index] | (bytes[2 * index + 1] << 8))),
};

const CODECS = new Map(
  Object.entries({
    ...{
      utf8,
      'utf-8': utf8,
      latin1,
      binary: latin1,
      ascii,
      hex,
      base64: base64(false),
      base64url: base64(true),
    },
    ...{ utf16le: utf16, 'utf-16le': utf16, ucs2: utf16, 'ucs-2': utf16 },
  }),
);

export const isEncoding = (name: unknown) => typeof name === 'string' && CODECS.has(name.toLowerCase());

export function codec(name?: unknown): Codec {
  const found = name === undefined ? utf8 : CODECS.get(String(name).toLowerCase());
  if (!found) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', format('Unknown encoding: %s', name));
  return found;
}
