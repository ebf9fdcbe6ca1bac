// The headers of an outgoing message, and the text of its head.

import { coded, invalidType, invalidValue, requireType } from '../internal/errors.ts';
import { assume } from '../internal/natives.ts';
import type { AnyStream, Options } from '../stream/stream-life.ts';

/** By the name in lower case: the name as it was given, and the value. */
export const HEADERS = Symbol('kOutHeaders');
/** The names whose several values are joined on one line. */
export const UNIQUE = Symbol('kUniqueHeaders');
type Pair = [name: string, value: any];

export const isToken = (text: unknown): boolean => typeof text === 'string' && /^[\^`\w!#$%&'*+.|~-]+$/.test(text);

export function validateHeaderName(name: unknown, label = 'Header name'): void {
  if (!isToken(name))
    throw coded(TypeError, 'ERR_INVALID_HTTP_TOKEN', `${label} must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined)
    throw coded(TypeError, 'ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`);
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`))
    throw coded(TypeError, 'ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`);
}

export function requireUnsent(message: AnyStream, verb: string): void {
  if (message._header)
    throw coded(Error, 'ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
}

export const pairsSet = (message: AnyStream): Pair[] => Object.values(message[HEADERS] ?? {});

/** From an object, a list of pairs, or a flat list. */
export function pairsOf(given: any): Pair[] {
  if (!Array.isArray(given)) return Object.entries(given ?? {});
  if (Array.isArray(given[0])) return given;
  if (given.length % 2) throw invalidValue('headers', given);
  return given.flatMap((name, at): Pair[] => (at % 2 ? [] : [[name, given[at + 1]]]));
}

export function checked(pairs: Pair[]): Pair[] {
  for (const [name, value] of pairs) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  }
  return pairs;
}

export function linesOf(message: AnyStream, pairs: Pair[]): string {
  const isJoined = (name: string) => /^cookie$/i.test(name) || message[UNIQUE]?.includes(name.toLowerCase());
  const valuesOf = ([name, value]: Pair) =>
    !Array.isArray(value) ? [value] : isJoined(name) ? [value.join('; ')] : value;
  return pairs.flatMap(pair => valuesOf(pair).map(value => `${pair[0]}: ${value}\r\n`)).join('');
}

/** What the program's own headers say of the connection and the body. */
function heed(message: AnyStream, given: Options): void {
  if ('connection' in given) {
    message._removedConnection = false;
    if (/\bclose\b/i.test(given.connection)) message._last = true;
    else message.shouldKeepAlive = true;
  }
  if (/\bchunked\b/i.test(given['transfer-encoding'])) message.chunkedEncoding = true;
  if ('content-length' in given) message._contentLength = Number(given['content-length']);
  if (message.chunkedEncoding && [204, 304].includes(message.statusCode))
    message.chunkedEncoding = message.shouldKeepAlive = false;
}

function connectionLines(message: AnyStream, given: Options): string {
  if (message._removedConnection) message._last = !message.shouldKeepAlive;
  if (message._removedConnection || 'connection' in given) return '';
  const canLast = 'content-length' in given || message.useChunkedEncodingByDefault || message.agent;
  const lasts = message.shouldKeepAlive && canLast;
  message._last ||= !lasts;
  if (!lasts || message.maxRequestsOnConnectionReached) return 'Connection: close\r\n';
  if (!message._keepAliveTimeout || 'keep-alive' in given) return 'Connection: keep-alive\r\n';
  const most = message._maxRequestsPerSocket > 0 ? `, max=${message._maxRequestsPerSocket}` : '';
  return `Connection: keep-alive\r\nKeep-Alive: timeout=${Math.floor(message._keepAliveTimeout / 1000)}${most}\r\n`;
}

function framingLine(message: AnyStream, given: Options): string {
  if ('content-length' in given || 'transfer-encoding' in given || !message._hasBody) return '';
  if (message.useChunkedEncodingByDefault) {
    if (!('trailer' in given) && !message._removedContLen && typeof message._contentLength === 'number')
      return `Content-Length: ${message._contentLength}\r\n`;
    message.chunkedEncoding = !message._removedTE;
    if (message.chunkedEncoding) return 'Transfer-Encoding: chunked\r\n';
  }
  // Only the end of the connection can end the body.
  message._last = true;
  return '';
}

function dateLine(): string {
  assume("A response's own `Date` header always says noon of 1 January 2026.");
  return 'Date: Thu, 01 Jan 2026 12:00:00 GMT\r\n';
}

/** Makes the text of the head, with what Node adds. */
export function storeHead(message: AnyStream, firstLine: string, pairs: Pair[]): void {
  const given = Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value]));
  heed(message, given);
  const date = message.sendDate && !('date' in given) ? dateLine() : '';
  const lines = linesOf(message, pairs) + date + connectionLines(message, given) + framingLine(message, given);
  if ('trailer' in given && !message.chunkedEncoding)
    throw coded(Error, 'ERR_HTTP_TRAILER_INVALID', 'Trailers are invalid with this transfer encoding');
  message._header = `${firstLine}\r\n${lines}\r\n`;
  if ('expect' in given) message._send('');
}

function entryOf(message: AnyStream, name: string): Pair | undefined {
  requireType(name, 'string', 'name');
  return message[HEADERS]?.[name.toLowerCase()];
}

const REMOVED = new Map([
  ['connection', '_removedConnection'],
  ['content-length', '_removedContLen'],
  ['transfer-encoding', '_removedTE'],
]);

export const headerMembers: ThisType<AnyStream> & Options = {
  get headersSent() {
    return Boolean(this._header);
  },
  setHeader(name: string, value: unknown) {
    requireUnsent(this, 'set');
    (this[HEADERS] ??= Object.create(null))[`${name}`.toLowerCase()] = checked([[name, value]])[0];
    return this;
  },
  setHeaders(headers: Headers | Map<string, string>) {
    requireUnsent(this, 'set');
    if (typeof headers?.get !== 'function') throw invalidType('headers', 'an instance of Headers or Map', headers);
    const cookies = [...headers].flatMap(([name, value]) => (name === 'set-cookie' ? value : []));
    for (const [name, value] of headers) if (name !== 'set-cookie') this.setHeader(name, value);
    return cookies.length > 0 ? this.setHeader('set-cookie', cookies) : this;
  },
  appendHeader(name: string, value: unknown) {
    requireUnsent(this, 'append');
    const known = entryOf(this, checked([[name, value]])[0][0]);
    if (!known) return this.setHeader(name, value);
    known[1] = [known[1], value].flat();
    return this;
  },
  getHeader(name: string) {
    return entryOf(this, name)?.[1];
  },
  hasHeader(name: string) {
    return entryOf(this, name) !== undefined;
  },
  getHeaders() {
    const headers = Object.create(null);
    for (const [name, value] of pairsSet(this)) headers[name.toLowerCase()] = value;
    return headers;
  },
  getHeaderNames() {
    return Object.keys(this[HEADERS] ?? {});
  },
  getRawHeaderNames() {
    return pairsSet(this).map(([name]) => name);
  },
  removeHeader(name: string) {
    requireType(name, 'string', 'name');
    requireUnsent(this, 'remove');
    const key = name.toLowerCase();
    if (REMOVED.has(key)) this[REMOVED.get(key)!] = true;
    if (key === 'date') this.sendDate = false;
    delete this[HEADERS]?.[key];
  },
  addTrailers(trailers: object) {
    this._trailer = linesOf(this, checked(pairsOf(trailers)));
  },
};
