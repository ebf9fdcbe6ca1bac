// `node:querystring`. https://nodejs.org/api/querystring.html

import { Buffer } from '../buffer/buffer.ts';
import { coded } from '../internal/errors.ts';
import { lacks } from '../internal/natives.ts';

function escape(given: unknown): string {
  const text = `${given}`;
  if (!text.isWellFormed()) throw coded(URIError, 'ERR_INVALID_URI', 'URI malformed');
  return encodeURIComponent(text);
}

/** What is no escape stays, and bytes that are no UTF-8 become U+FFFD. */
function unescape(text: string): string {
  return `${text}`.replace(/(%[\da-f]{2})+/gi, run => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

function textOf(value: unknown): string {
  const isShown = ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value);
  return isShown ? `${value}` : '';
}

function stringify(members: any, separator?: string, equals?: string, options?: any): string {
  const encode = options?.encodeURIComponent ?? querystring.escape;
  const pairs = (key: string) =>
    [members[key]].flat().map(value => encode(key) + (equals || '=') + encode(textOf(value)));
  return typeof members === 'object' && members
    ? Object.keys(members)
        .flatMap(pairs)
        .join(separator || '&')
    : '';
}

function parse(text: unknown, separator?: string, equals?: string, options?: any): Record<string, string | string[]> {
  const [members, { maxKeys = 1000, decodeURIComponent: own }] = [Object.create(null), options ?? {}];
  function decode(part: string): string {
    const spaced = part.replaceAll('+', own ? '%20' : ' ');
    try {
      return (own ?? querystring.unescape)(spaced);
    } catch {
      return unescape(spaced);
    }
  }
  const pairs = typeof text === 'string' ? text.split(separator || '&', maxKeys > 0 ? maxKeys : undefined) : [];
  for (const pair of pairs.filter(Boolean)) {
    const [name, ...rest] = pair.split(equals || '=');
    const [key, value] = [decode(name), decode(rest.join(equals || '='))];
    members[key] = key in members ? [members[key], value].flat() : value;
  }
  return members;
}

export const querystring = lacks(
  { escape, unescape, stringify, encode: stringify, parse, decode: parse },
  'querystring.',
  'unescapeBuffer',
);
