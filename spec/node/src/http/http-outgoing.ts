// `OutgoingMessage` and `ServerResponse`, which write to any stream that they are given as a socket.
// https://nodejs.org/api/http.html#class-httpoutgoingmessage

import { STATUS_CODES } from './http-names.ts';
import { Buffer } from '../buffer/buffer.ts';
import { coded, invalidType, invalidValue, requireType } from '../internal/errors.ts';
import { type Callback, assume, hide, lacks } from '../internal/natives.ts';
import { type AnyStream, Stream, defaultMark, inherit, tick } from '../stream/stream-life.ts';

function dateHeader(): string {
  assume("A response's own `Date` header always says noon of 1 January 2026.");
  return 'Date: Thu, 01 Jan 2026 12:00:00 GMT';
}

/** By the name in lower case: the name as it was given, and the value. */
const HEADERS = Symbol('kOutHeaders');
type Headers = Record<string, [string, any]>;

export function validateHeaderName(name: unknown): void {
  if (typeof name !== 'string' || !/^[\^`\w!#$%&'*+.|~-]+$/.test(name))
    throw coded(TypeError, 'ERR_INVALID_HTTP_TOKEN', `Header name must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined)
    throw coded(TypeError, 'ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`);
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`))
    throw coded(TypeError, 'ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`);
}

function requireUnsent(message: AnyStream, verb: string): void {
  if (message._header)
    throw coded(Error, 'ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
}

const headersOf = (message: AnyStream): Headers => message[HEADERS] ?? {};
const entryOf = (message: AnyStream, name: string) => (
  requireType(name, 'string', 'name'),
  message[HEADERS]?.[name.toLowerCase()]
);
const pairsOf = (given: any): [string, any][] =>
  !Array.isArray(given)
    ? Object.entries(given ?? {})
    : Array.isArray(given[0])
      ? given
      : given.flatMap((name, at) => (at % 2 ? [] : [[name, given[at + 1]]]));

export function OutgoingMessage(this: AnyStream): void {
  Stream.call(this);
  Object.assign(this, {
    outputData: [],
    writable: true,
    destroyed: false,
    chunkedEncoding: false,
    shouldKeepAlive: true,
  });
  Object.assign(this, { useChunkedEncodingByDefault: true, sendDate: false, finished: false, socket: null });
  Object.assign(this, { _removedConnection: false, _removedContLen: false, _removedTE: false, _contentLength: null });
  Object.assign(this, {
    _hasBody: true,
    _trailer: '',
    _headerSent: false,
    _closed: false,
    _header: null,
    [HEADERS]: null,
  });
}

/** Makes the text of the head, with what Node adds. */
function storeHeader(message: AnyStream, firstLine: string, pairs: [string, any][]): void {
  const lines = pairs.flatMap(([name, value]) => [value].flat().map(each => `${name}: ${each}`));
  const valueOf = (wanted: string) => pairs.find(([name]) => name.toLowerCase() === wanted)?.[1];
  const [length, coding] = [valueOf('content-length'), valueOf('transfer-encoding')];
  message.chunkedEncoding = /\bchunked\b/i.test(`${coding}`) && message._hasBody;
  if (message.sendDate && valueOf('date') === undefined) lines.push(dateHeader());
  if (valueOf('connection') === undefined && !message._removedConnection) {
    const staysOpen = message.shouldKeepAlive && (length !== undefined || message.useChunkedEncodingByDefault);
    lines.push(`Connection: ${staysOpen ? 'keep-alive' : 'close'}`);
  }
  if (length === undefined && coding === undefined && message._hasBody && message.useChunkedEncodingByDefault) {
    const isKnown =
      valueOf('trailer') === undefined && !message._removedContLen && typeof message._contentLength === 'number';
    message.chunkedEncoding = !isKnown && !message._removedTE;
    if (isKnown) lines.push(`Content-Length: ${message._contentLength}`);
    else if (message.chunkedEncoding) lines.push('Transfer-Encoding: chunked');
  }
  message._header = [firstLine, ...lines, '', ''].join('\r\n');
}

/** The head goes with the first data. Without a socket, both wait for one. */
function send(message: AnyStream, data: any, encoding?: string | null, callback?: Callback): boolean {
  if (!message._headerSent && message._header !== null) {
    message._headerSent = true;
    if (typeof data === 'string' && /^(utf8|latin1|)$/.test(encoding ?? '')) data = message._header + data;
    else message.outputData.unshift({ data: message._header, encoding: 'latin1' });
  }
  const { socket } = message;
  if (socket?.destroyed) return false;
  message.outputData.push({ data, encoding, callback });
  if (socket?._httpMessage === message && socket.writable) return flush(message);
  return message.outputData.reduce((size: number, it: any) => size + it.data.length, 0) < defaultMark(false);
}

function flush(message: AnyStream): boolean {
  return (
    message.outputData
      .splice(0)
      .map((it: any) => message.socket.write(it.data, it.encoding, it.callback))
      .at(-1) ?? true
  );
}

function refuseWrite(message: AnyStream, error: Error, callback: Callback): false {
  tick(() => (callback(error), message.destroyed || message._closed || message.emit('error', error)));
  return false;
}

function write(
  message: AnyStream,
  chunk: any,
  encoding: string | null,
  callback: Callback = () => {},
  isLast = false,
): boolean {
  if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  if (typeof chunk !== 'string' && !(chunk instanceof Uint8Array))
    throw invalidType('chunk', 'of type string or an instance of Buffer or Uint8Array', chunk);
  if (message.finished)
    return refuseWrite(message, coded(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end'), callback);
  if (message.destroyed)
    return refuseWrite(
      message,
      coded(Error, 'ERR_STREAM_DESTROYED', 'Cannot call write after a stream was destroyed'),
      callback,
    );
  const length = Buffer.byteLength(chunk, encoding ?? undefined);
  if (!message._header) {
    if (isLast) message._contentLength = length;
    message._implicitHeader();
  }
  if (!message._hasBody) return (tick(callback), true);
  const { socket } = message;
  if (!isLast && socket && !socket.writableCorked) {
    socket.cork();
    tick(() => socket.uncork());
  }
  if (!message.chunkedEncoding || length === 0) return send(message, chunk, encoding, callback);
  send(message, `${length.toString(16)}\r\n`, 'latin1');
  send(message, chunk, encoding);
  return send(message, '\r\n', 'latin1', callback);
}

inherit(OutgoingMessage, Stream, {
  get connection() {
    return (this as AnyStream).socket;
  },
  set connection(socket) {
    (this as AnyStream).socket = socket;
  },
  get headersSent() {
    return Boolean((this as AnyStream)._header);
  },
  get writableEnded() {
    return (this as AnyStream).finished;
  },
  get writableFinished() {
    const { finished, outputData, socket } = this as AnyStream;
    return finished && outputData.length === 0 && !socket?.writableLength;
  },
  get closed() {
    return (this as AnyStream)._closed;
  },
  setHeader(this: AnyStream, name: string, value: unknown) {
    requireUnsent(this, 'set');
    validateHeaderName(name);
    validateHeaderValue(name, value);
    (this[HEADERS] ??= Object.create(null))[name.toLowerCase()] = [name, value];
    return this;
  },
  appendHeader(this: AnyStream, name: string, value: unknown) {
    requireUnsent(this, 'append');
    const known = entryOf(this, name);
    return known ? this.setHeader(known[0], [known[1], value].flat()) : this.setHeader(name, value);
  },
  getHeader(this: AnyStream, name: string) {
    return entryOf(this, name)?.[1];
  },
  hasHeader(this: AnyStream, name: string) {
    return entryOf(this, name) !== undefined;
  },
  getHeaders() {
    return Object.assign(
      Object.create(null),
      Object.fromEntries(Object.entries(headersOf(this)).map(([key, entry]) => [key, entry[1]])),
    );
  },
  getHeaderNames() {
    return Object.keys(headersOf(this));
  },
  getRawHeaderNames() {
    return Object.values(headersOf(this)).map(([name]) => name);
  },
  removeHeader(this: AnyStream, name: string) {
    requireType(name, 'string', 'name');
    requireUnsent(this, 'remove');
    const key = name.toLowerCase();
    const mark = {
      connection: '_removedConnection',
      'content-length': '_removedContLen',
      'transfer-encoding': '_removedTE',
    }[key];
    if (typeof mark === 'string') this[mark] = true;
    if (key === 'date') this.sendDate = false;
    delete this[HEADERS]?.[key];
  },
  addTrailers(this: AnyStream, trailers: object) {
    this._trailer = pairsOf(trailers)
      .map(([name, value]) => `${name}: ${value}\r\n`)
      .join('');
  },
  flushHeaders(this: AnyStream) {
    if (!this._header) this._implicitHeader();
    send(this, '');
  },
  write(this: AnyStream, chunk: unknown, encoding: any, callback?: Callback) {
    return typeof encoding === 'function' ? write(this, chunk, null, encoding) : write(this, chunk, encoding, callback);
  },
  end(this: AnyStream, ...values: any[]) {
    const callback = values.find(value => typeof value === 'function');
    const [chunk, encoding] = values.map(value => (value === callback ? undefined : value));
    if (this.finished) {
      if (chunk) write(this, chunk, encoding, callback);
      else if (callback && !this.writableFinished) this.on('finish', callback);
      else callback?.(coded(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
      return this;
    }
    this.socket?.cork();
    if (chunk) write(this, chunk, encoding, undefined, true);
    else if (!this._header) {
      this._contentLength = 0;
      this._implicitHeader();
    }
    if (callback) this.once('finish', callback);
    const finish = () => this.socket?._hadError || this.emit('finish');
    if (this._hasBody && this.chunkedEncoding) send(this, `0\r\n${this._trailer}\r\n`, 'latin1', finish);
    else if (!this._headerSent || this.outputData.length > 0 || this.socket?.writableLength || chunk)
      send(this, '', 'latin1', finish);
    else tick(finish);
    while (this.socket?.writableCorked) this.socket.uncork();
    this.finished = true;
    if (this.outputData.length === 0 && this.socket?._httpMessage === this) this.emit('prefinish');
    return this;
  },
  destroy(this: AnyStream, error?: unknown) {
    if (this.destroyed) return this;
    this.destroyed = true;
    if (this.socket) this.socket.destroy(error);
    else this.once('socket', (socket: AnyStream) => socket.destroy(error));
    return this;
  },
});
lacks(
  OutgoingMessage.prototype,
  "an HTTP message's ",
  'setHeaders setTimeout cork uncork _send _storeHeader _writeRaw _renderHeaders',
);

export function ServerResponse(this: AnyStream, request: AnyStream): void {
  OutgoingMessage.call(this);
  Object.assign(this, { req: request, sendDate: true, _hasBody: request.method !== 'HEAD' });
  if (request.httpVersionMajor < 1 || request.httpVersionMinor < 1)
    Object.assign(this, {
      useChunkedEncodingByDefault: /\bchunked\b/i.test(request.headers.te),
      shouldKeepAlive: false,
    });
}

function onSocketClose(this: AnyStream): void {
  const response = this._httpMessage;
  if (response && !response._closed) Object.assign(response, { destroyed: true, _closed: true }).emit('close');
}

inherit(ServerResponse, OutgoingMessage, {
  statusCode: 200,
  statusMessage: undefined,
  assignSocket(this: AnyStream, socket: AnyStream) {
    if (socket._httpMessage)
      throw coded(Error, 'ERR_HTTP_SOCKET_ASSIGNED', 'ServerResponse has an already assigned socket');
    [socket._httpMessage, this.socket] = [this, socket.on('close', onSocketClose)];
    this.emit('socket', socket);
    if (socket.writable) flush(this);
  },
  detachSocket(this: AnyStream, socket: AnyStream) {
    socket.removeListener('close', onSocketClose);
    socket._httpMessage = this.socket = null;
  },
  writeContinue(this: AnyStream, callback?: Callback) {
    send(this, 'HTTP/1.1 100 Continue\r\n\r\n', 'ascii', callback);
  },
  _implicitHeader(this: AnyStream) {
    this.writeHead(this.statusCode);
  },
  writeHead(this: AnyStream, given: number, reason?: unknown, headers?: unknown) {
    requireUnsent(this, 'write');
    const status = given | 0;
    if (status < 100 || status > 999)
      throw coded(RangeError, 'ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${given}`);
    if (typeof reason === 'string') this.statusMessage = reason;
    else [this.statusMessage, headers] = [this.statusMessage || (STATUS_CODES[status] ?? 'unknown'), headers ?? reason];
    if (Array.isArray(headers) && !Array.isArray(headers[0]) && headers.length % 2)
      throw invalidValue('headers', headers);
    const [pairs, isList] = [pairsOf(headers), Array.isArray(headers)];
    this.statusCode = status;
    if (status === 204 || status === 304 || status < 200) this._hasBody = false;
    for (const [name] of this[HEADERS] && isList ? pairs : []) this.removeHeader(name);
    for (const [name, value] of pairs) {
      if (this[HEADERS]) this[isList ? 'appendHeader' : 'setHeader'](name, value);
      else {
        validateHeaderName(name);
        validateHeaderValue(name, value);
      }
    }
    storeHeader(
      this,
      `HTTP/1.1 ${status} ${this.statusMessage}`,
      this[HEADERS] ? Object.values(headersOf(this)) : pairs,
    );
    return this;
  },
});
hide(ServerResponse.prototype, 'writeHeader', ServerResponse.prototype.writeHead);
lacks(ServerResponse.prototype, "an HTTP message's ", 'writeProcessing writeEarlyHints');
