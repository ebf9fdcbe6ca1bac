// `ServerResponse`. https://nodejs.org/api/http.html#class-httpserverresponse

import { HEADERS, checked, linesOf, pairsOf, pairsSet, requireUnsent, storeHead } from './http-head.ts';
import { STATUS_CODES } from './http-names.ts';
import { OutgoingMessage, announceClose } from './http-outgoing.ts';
import { coded, requireObject } from '../internal/errors.ts';
import { type Callback, hide, lacks } from '../internal/natives.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

export function ServerResponse(this: AnyStream, request: AnyStream, options?: Options): void {
  OutgoingMessage.call(this, options);
  Object.assign(this, { req: request, sendDate: true, _hasBody: request.method !== 'HEAD' });
  Object.assign(this, { _sent100: false, _expect_continue: false });
  if (request.httpVersionMajor < 1 || request.httpVersionMinor < 1)
    Object.assign(this, {
      useChunkedEncodingByDefault: /\bchunked\b/i.test(request.headers.te),
      shouldKeepAlive: false,
    });
}

function onSocketClose(this: AnyStream): void {
  if (this._httpMessage) announceClose(this._httpMessage);
}

function inform(response: AnyStream, status: number, headers: Options, callback?: Callback): void {
  const lines = linesOf(response, checked(pairsOf(headers)));
  response._writeRaw(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines}\r\n`, 'latin1', callback);
}

const members: ThisType<AnyStream> & Options = {
  statusCode: 200,
  statusMessage: undefined,
  assignSocket(socket: AnyStream) {
    if (socket._httpMessage)
      throw coded(Error, 'ERR_HTTP_SOCKET_ASSIGNED', 'ServerResponse has an already assigned socket');
    [socket._httpMessage, this.socket] = [this, socket];
    socket.on('close', onSocketClose);
    this.emit('socket', socket);
    this._flush();
  },
  detachSocket(socket: AnyStream) {
    socket.removeListener('close', onSocketClose);
    socket._httpMessage = this.socket = null;
  },
  writeContinue(callback?: Callback) {
    inform(this, 100, {}, callback);
    this._sent100 = true;
  },
  writeProcessing(callback?: Callback) {
    inform(this, 102, {}, callback);
  },
  writeEarlyHints(hints: Options, callback?: Callback) {
    requireObject(hints, 'hints');
    const { link, ...others } = hints;
    if (link?.length > 0) inform(this, 103, { Link: [link].flat().join(', '), ...others }, callback);
  },
  _implicitHeader() {
    this.writeHead(this.statusCode);
  },
  writeHead(given: number, reason?: unknown, headers?: unknown) {
    requireUnsent(this, 'write');
    const status = given | 0;
    if (status < 100 || status > 999)
      throw coded(RangeError, 'ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${given}`);
    if (typeof reason === 'string') this.statusMessage = reason;
    else [this.statusMessage, headers] = [this.statusMessage || (STATUS_CODES[status] ?? 'unknown'), headers ?? reason];
    const [pairs, isList] = [pairsOf(headers), Array.isArray(headers)];
    this.statusCode = status;
    if (this[HEADERS]) {
      for (const [name] of isList ? pairs : []) this.removeHeader(name);
      for (const [name, value] of pairs) this[isList ? 'appendHeader' : 'setHeader'](name, value);
    }
    if (/[^\t\x20-\x7e\x80-\xff]/.test(this.statusMessage))
      throw coded(TypeError, 'ERR_INVALID_CHAR', 'Invalid character in statusMessage');
    if (status === 204 || status === 304 || status < 200) this._hasBody = false;
    // The client may still send the body that it was never asked for.
    if (this._expect_continue && !this._sent100) this.shouldKeepAlive = false;
    storeHead(this, `HTTP/1.1 ${status} ${this.statusMessage}`, this[HEADERS] ? pairsSet(this) : checked(pairs));
    return this;
  },
};
inherit(ServerResponse, OutgoingMessage, members);
hide(ServerResponse.prototype, 'writeHeader', ServerResponse.prototype.writeHead);
lacks(ServerResponse.prototype, "an HTTP message's ", 'writeInformation');
