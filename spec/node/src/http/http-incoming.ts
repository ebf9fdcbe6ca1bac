// `IncomingMessage`. https://nodejs.org/api/http.html#class-httpincomingmessage

import { type Callback, lacks } from '../internal/natives.ts';
import { isOld } from '../net/net-loop.ts';
import { PREMATURE, finished } from '../stream/stream-finished.ts';
import { type AnyStream, type Options, inherit, tick } from '../stream/stream-life.ts';
import { Readable } from '../stream/stream-readable.ts';

/** Of these only the first is kept. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since last-modified
  location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/),
);

const [HEADERS, TRAILERS] = [Symbol('kHeaders'), Symbol('kTrailers')];
const SETTLED = { sync: false, readingMore: false };

export function IncomingMessage(this: AnyStream, socket: AnyStream): void {
  Readable.call(this, socket ? { highWaterMark: socket.readableHighWaterMark } : undefined);
  // Nothing is read ahead until somebody consumes the body.
  this._readableState.readingMore = true;
  Object.assign(this, { socket, httpVersionMajor: null, httpVersionMinor: null, httpVersion: null, complete: false });
  Object.assign(this, { headers: {}, rawHeaders: [], trailers: {}, rawTrailers: [], aborted: false, upgrade: null });
  Object.assign(this, { url: '', method: null, statusCode: null, statusMessage: null, client: socket });
  Object.assign(this, { joinDuplicateHeaders: false, _consuming: false, _dumped: false });
}

export function resumeSocket(socket: AnyStream): void {
  if (socket?.readable && !socket._paused) socket.resume();
}

function distinct(lines: string[]): Options {
  const lists = Object.create(null);
  for (let at = 0; at < lines.length; at += 2) (lists[lines[at].toLowerCase()] ??= []).push(lines[at + 1]);
  return lists;
}

const members: ThisType<AnyStream> & Options = {
  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
  // Accessors, so that a copy such as `{ ...request }` lacks them.
  get headers() {
    return (this[HEADERS] ??= {});
  },
  set headers(fields) {
    this[HEADERS] = fields;
  },
  get trailers() {
    return (this[TRAILERS] ??= {});
  },
  set trailers(fields) {
    this[TRAILERS] = fields;
  },
  get headersDistinct() {
    return distinct(this.rawHeaders);
  },
  get trailersDistinct() {
    return distinct(this.rawTrailers);
  },
  setTimeout(milliseconds: number, listener?: Callback) {
    if (listener) this.on('timeout', listener);
    this.socket.setTimeout(milliseconds);
    return this;
  },
  _addHeaderLines(lines: string[], count = lines.length) {
    this[this.complete ? 'rawTrailers' : 'rawHeaders'] = lines;
    const fields = this.complete ? this.trailers : this.headers;
    for (let at = 0; at < count; at += 2) this._addHeaderLine(lines[at], lines[at + 1], fields);
  },
  _addHeaderLine(given: string, value: string, fields: Options) {
    const name = given.toLowerCase();
    if (name === 'set-cookie') (fields[name] ??= []).push(value);
    else if (typeof fields[name] !== 'string') fields[name] = value;
    else if (this.joinDuplicateHeaders || !SINGLE.has(name))
      fields[name] += `${name === 'cookie' ? ';' : ','} ${value}`;
  },
  _read() {
    if (!this._consuming) this._readableState.readingMore = false;
    this._consuming = true;
    resumeSocket(this.socket);
  },
  /** Throws the body away. */
  _dump() {
    if (this._dumped) return;
    this._dumped = true;
    this.removeAllListeners('data');
    if (this.complete && !this.destroyed && this.readableLength === 0 && !isOld()) this.read(0);
    else this.resume();
  },
  _destroy(error: unknown, done: Callback) {
    if (!this.readableEnded || !this.complete) Object.assign(this, { aborted: true }).emit('aborted');
    // These only tell how the body was cut, and would keep apart states that are otherwise the same.
    if (!this.aborted) Object.assign(Object.assign(this, { _consuming: true })._readableState, SETTLED);
    // An error that nobody listens for is dropped.
    const report = (reason: unknown) => tick(() => done(this.listenerCount('error') > 0 ? reason : null));
    if (this.aborted && this.socket?.destroyed === false) {
      const stop = finished(this.socket.destroy(error), (reason?: Options) => {
        stop();
        report(reason && reason.code !== PREMATURE ? reason : error);
      });
    } else if (error || this.aborted || isOld()) report(error);
    else done();
  },
};
inherit(IncomingMessage, Readable, members);
lacks(IncomingMessage.prototype, "an HTTP message's ", 'signal');
