// HTTP/1.1 as llhttp reads it when it is strict: bytes in, and the parts of messages out. RFC 9112.
//
// It calls nothing, so a copy can be run ahead to find where a cut would show.

import { METHODS } from './http-names.ts';
import { cutsOfBody } from '../net/net-cuts.ts';

export interface Head {
  /** A response has a status instead. */
  method?: string;
  url: string;
  status?: number;
  reason?: string;
  version: [major: number, minor: number];
  /** Names and values. */
  headers: string[];
  isUpgrade: boolean;
  keepsAlive: boolean;
  hasBody: boolean;
}

export type Part =
  | { kind: 'head'; head: Head }
  | { kind: 'body'; bytes: string }
  | { kind: 'end'; trailers: string[] }
  | { kind: 'error'; code: string; reason: string };

/** `idle` is between two messages, and `over` after the last. */
type Stage =
  'idle' | 'head' | 'body' | 'size' | 'chunk' | 'chunk end' | 'trailers' | 'to the close' | 'over' | 'failed';

export const MOST_HEADER_BYTES = 16384;
const FIELD = /^([\^`\w!#$%&'*+.|~-]+):[ \t]*([\t\x20-\x7e\x80-\xff]*?)[ \t]*$/;

const fault = (code: string, reason: string): Part => ({ kind: 'error', code: `HPE_${code}`, reason });

export const valuesOf = (headers: string[], name: string): string[] =>
  headers.filter((_, index) => index % 2 === 1 && headers[index - 1].toLowerCase() === name);

const tokensOf = (headers: string[], name: string) =>
  valuesOf(headers, name).flatMap(value => value.toLowerCase().split(/[ \t]*,[ \t]*/));

function fieldsOf(lines: string[]): string[] | undefined {
  const fields = lines.map(line => FIELD.exec(line));
  return fields.every(Boolean) ? fields.flatMap(field => field!.slice(1)) : undefined;
}

export class Parser {
  stage: Stage = 'idle';
  /** What has been fed and not read. */
  rest = '';
  /** The method that the responses answer. A parser of requests has none. */
  answers?: string;
  mostHeaderBytes: number;
  /** Of the body or the chunk. */
  left = 0;
  keepsAlive = true;

  constructor(answers?: string, mostHeaderBytes?: number) {
    [this.answers, this.mostHeaderBytes] = [answers, mostHeaderBytes || MOST_HEADER_BYTES];
  }

  /** The next part, unless more bytes are needed. */
  next(): Part | undefined {
    const part = this.#read();
    if (part?.kind === 'error') this.stage = 'failed';
    return part;
  }

  /** What the end of the connection means. */
  finish(): Part | undefined {
    if (this.stage === 'to the close') return this.#end([]);
    const isBetween = ['idle', 'over', 'failed'].includes(this.stage);
    return isBetween ? undefined : fault('INVALID_EOF_STATE', 'Invalid EOF state');
  }

  /** The places in `bytes` at which a cut makes other parts, or brings them at other times. */
  cuts(before: string, bytes: string): number[] {
    const [ahead, cuts] = [Object.assign(new Parser(), this, { rest: this.rest + before + bytes }), new Set<number>()];
    for (let part; (part = ahead.next()) && part.kind !== 'error';) {
      const end = bytes.length - ahead.rest.length;
      cuts.add(end);
      if (part.kind === 'body') for (const cut of cutsOfBody(part.bytes)) cuts.add(end - part.bytes.length + cut);
      if (part.kind === 'head' && part.head.isUpgrade) break;
    }
    return [...cuts].filter(cut => cut > 0 && cut < bytes.length);
  }

  #take(length: number): string {
    const taken = this.rest.slice(0, length);
    this.rest = this.rest.slice(length);
    return taken;
  }

  /** What comes before `mark`, if that has come. */
  #upTo(mark: string): string | undefined {
    const end = this.rest.indexOf(mark);
    return end < 0 ? undefined : this.#take(end + mark.length).slice(0, end);
  }

  #end(trailers: string[]): Part {
    this.stage = this.keepsAlive ? 'idle' : 'over';
    return { kind: 'end', trailers };
  }

  #read(): Part | undefined {
    if (this.stage === 'body' && this.left === 0) return this.#end([]);
    if (this.stage === 'idle' || this.stage === 'over') this.rest = this.rest.replace(/^[\r\n]+/, '');
    if (!this.rest) return undefined;
    switch (this.stage) {
      case 'idle':
      case 'head':
        this.stage = 'head';
        return this.#head();
      case 'body':
      case 'chunk':
      case 'to the close': {
        const bytes = this.#take(this.left);
        this.left -= bytes.length;
        if (this.stage === 'chunk' && this.left === 0) this.stage = 'chunk end';
        return { kind: 'body', bytes };
      }
      case 'chunk end':
        if (!'\r\n'.startsWith(this.rest.slice(0, 2))) return fault('STRICT', 'Expected LF after chunk data');
        if (this.#upTo('\r\n') === undefined) return undefined;
        this.stage = 'size';
        return this.#read();
      case 'size': {
        if (!/^[\da-f]+(;|\r|$)/i.test(this.rest))
          return fault('INVALID_CHUNK_SIZE', 'Invalid character in chunk size');
        const line = this.#upTo('\r\n');
        if (line === undefined) return undefined;
        this.left = parseInt(line, 16);
        this.stage = this.left > 0 ? 'chunk' : 'trailers';
        return this.#read();
      }
      case 'trailers': {
        const text = this.#upTo(this.rest.startsWith('\r\n') ? '\r\n' : '\r\n\r\n');
        const trailers = text ? fieldsOf(text.split('\r\n')) : [];
        if (!trailers) return fault('INVALID_HEADER_TOKEN', 'Invalid header token');
        return text === undefined ? undefined : this.#end(trailers);
      }
      case 'over':
        return fault('CLOSED_CONNECTION', 'Data after `Connection: close`');
      case 'failed':
        return fault('INTERNAL', 'The parser has failed');
    }
  }

  /** What cannot begin a message is an error before the head is whole. */
  #faultOfStart(): Part | undefined {
    const starts = (word: string) => word.startsWith(this.rest.slice(0, word.length));
    if (this.answers) return starts('HTTP/') ? undefined : fault('INVALID_CONSTANT', 'Expected HTTP/, RTSP/ or ICE/');
    return METHODS.some(name => starts(`${name} `)) ? undefined : fault('INVALID_METHOD', 'Invalid method encountered');
  }

  #head(): Part | undefined {
    const early = this.#faultOfStart();
    if (early) return early;
    const text = this.#upTo('\r\n\r\n');
    if ((text ?? this.rest).length > this.mostHeaderBytes) return fault('HEADER_OVERFLOW', 'Header overflow');
    if (/(^|[^\r])\n/.test(text ?? this.rest)) return fault('CR_EXPECTED', 'Missing expected CR after header value');
    if (text === undefined) return undefined;
    const [first, ...lines] = text.split('\r\n');
    const pattern = this.answers ? /^()()HTTP\/(\d)\.(\d) (\d{3})(?: (.*))?$/ : /^(\S+) +(\S+) +HTTP\/(\d)\.(\d)$/;
    const [start, headers] = [pattern.exec(first), fieldsOf(lines)];
    if (!start)
      return this.answers
        ? fault('INVALID_STATUS', 'Invalid status code')
        : fault('INVALID_CONSTANT', 'Expected HTTP/, RTSP/ or ICE/');
    if (!headers) return fault('INVALID_HEADER_TOKEN', 'Invalid header token');
    const [, method, url, major, minor, status, reason = ''] = start;
    if (/[^!-~]/.test(url)) return fault('INVALID_URL', 'Invalid char in url path');
    const line = this.answers ? { status: Number(status), reason } : { method };
    return this.#frame({ ...line, url, version: [Number(major), Number(minor)], headers });
  }

  /** Section 6.3: how the body's end is known. */
  #frame(start: Omit<Head, 'isUpgrade' | 'keepsAlive' | 'hasBody'>): Part {
    const { headers, method, status, version } = start;
    const [lengths, codings] = [valuesOf(headers, 'content-length'), tokensOf(headers, 'transfer-encoding')];
    if (lengths.length > 1) return fault('UNEXPECTED_CONTENT_LENGTH', 'Duplicate Content-Length');
    if (lengths.some(it => !/^\d+$/.test(it)))
      return fault('INVALID_CONTENT_LENGTH', 'Invalid character in Content-Length');
    if (lengths.length > 0 && codings.length > 0)
      return fault('INVALID_TRANSFER_ENCODING', "Transfer-Encoding can't be present with Content-Length");
    const [isChunked, connection] = [codings.at(-1) === 'chunked', tokensOf(headers, 'connection')];
    if (method && codings.length > 0 && !isChunked)
      return fault('INVALID_TRANSFER_ENCODING', 'Request has invalid `Transfer-Encoding`');

    const asksToUpgrade = connection.includes('upgrade') && valuesOf(headers, 'upgrade').length > 0;
    const isUpgrade = (method ?? this.answers) === 'CONNECT' || (asksToUpgrade && (status ?? 101) === 101);
    const hasNoBody = status !== undefined && (status < 200 || status === 204 || status === 304);
    const isEmpty = hasNoBody || (!method && (isUpgrade || this.answers === 'HEAD'));
    // llhttp settles whether the connection lasts before it learns that the request was a HEAD.
    const isOpen = !method && !hasNoBody && !isChunked && lengths.length === 0;
    this.stage = isEmpty ? 'body' : isChunked ? 'size' : isOpen ? 'to the close' : 'body';
    this.left = isEmpty ? 0 : isOpen ? Infinity : Number(lengths[0] ?? 0);
    const isLasting =
      version[0] > 0 && version[1] > 0 ? !connection.includes('close') : connection.includes('keep-alive');
    const keepsAlive = isLasting && !isOpen;
    this.keepsAlive = keepsAlive || (status ?? 200) < 200;
    return { kind: 'head', head: { ...start, isUpgrade, keepsAlive, hasBody: this.stage !== 'body' || this.left > 0 } };
  }
}
