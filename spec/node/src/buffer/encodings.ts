// Node's character encodings. https://nodejs.org/api/buffer.html#buffers-and-character-encodings

import { coded } from '../internal/errors.ts';
import { latin1Text, lowBytes } from '../internal/natives.ts';

interface Codec {
  encode(text: string): ArrayLike<number>;
  decode(bytes: Uint8Array): string;
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder('utf-8', { ignoreBOM: true })];
const unitsOf = (text: string) => text.split('').map(unit => unit.charCodeAt(0));
const textOf = (units: Iterable<number>) => Array.from(units, unit => String.fromCharCode(unit)).join('');
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Cuts a string of bits into pieces of another width. The last piece is dropped if it is short, or else padded. */
function regroup(pieces: Iterable<number>, from: number, to: number, pads: boolean): number[] {
  const result = [];
  let [held, bits] = [0, 0];
  for (const piece of pieces) {
    [held, bits] = [((held & 0xff) << from) | piece, bits + from];
    while (bits >= to) result.push((held >> (bits -= to)) & (2 ** to - 1));
  }
  return pads && bits > 0 ? [...result, (held << (to - bits)) & (2 ** to - 1)] : result;
}

function base64(extra: string, pads: boolean): Codec {
  const valueOf = (digit: string) => Math.max(`${DIGITS}+/`.indexOf(digit), `${DIGITS}-_`.indexOf(digit));
  return {
    encode: text =>
      regroup(
        [...text.split('=')[0]].map(valueOf).filter(value => value >= 0),
        6,
        8,
        false,
      ),
    decode(bytes) {
      const text = regroup(bytes, 8, 6, true)
        .map(value => (DIGITS + extra)[value])
        .join('');
      return pads ? text.padEnd(Math.ceil(text.length / 4) * 4, '=') : text;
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
      base64: base64('+/', true),
      base64url: base64('-_', false),
    },
    ...{ utf16le: utf16, 'utf-16le': utf16, ucs2: utf16, 'ucs-2': utf16 },
  }),
);

export const isEncoding = (name: unknown) => typeof name === 'string' && CODECS.has(name.toLowerCase());

export function codec(name?: unknown): Codec {
  const found = name === undefined ? utf8 : CODECS.get(String(name).toLowerCase());
  if (!found) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
  return found;
}
