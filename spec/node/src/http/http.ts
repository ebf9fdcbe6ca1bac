// The messages of `node:http`, which libraries extend, and pass to a handler without any socket. Nothing here connects or
// listens. https://nodejs.org/api/http.html

import { METHODS, STATUS_CODES } from './http-names.ts';
import { OutgoingMessage, ServerResponse, validateHeaderName, validateHeaderValue } from './http-outgoing.ts';
import { EventEmitter } from '../events/emitter.ts';
import { type Callback, lacks } from '../internal/natives.ts';
import { type AnyStream, inherit, tick } from '../stream/stream-life.ts';
import { Readable } from '../stream/stream-readable.ts';

function IncomingMessage(this: AnyStream, socket: AnyStream): void {
  Readable.call(this);
  Object.assign(this, { socket, httpVersionMajor: null, httpVersionMinor: null, httpVersion: null, complete: false });
  Object.assign(this, { headers: {}, rawHeaders: [], trailers: {}, rawTrailers: [], aborted: false, upgrade: null });
  Object.assign(this, { url: '', method: null, statusCode: null, statusMessage: null, client: socket });
}

inherit(IncomingMessage, Readable, {
  get connection() {
    return (this as AnyStream).socket;
  },
  set connection(socket) {
    (this as AnyStream).socket = socket;
  },
  _read(this: AnyStream) {
    if (this.socket?.readable) this.socket.resume();
  },
  _destroy(this: AnyStream, error: unknown, callback: Callback) {
    if (!this.readableEnded || !this.complete) Object.assign(this, { aborted: true }).emit('aborted');
    if (this.aborted && this.socket && !this.socket.destroyed) this.socket.destroy?.(error);
    tick(() => callback(this.listenerCount('error') > 0 ? error : null));
  },
});
lacks(IncomingMessage.prototype, "an HTTP message's ", 'setTimeout');

function Server(this: AnyStream, ...values: unknown[]): AnyStream {
  if (!(this instanceof Server)) return Reflect.construct(Server, values);
  const [server, listener]: AnyStream[] = [this, values.find(value => typeof value === 'function')];
  EventEmitter.call(server);
  Object.assign(server, {
    timeout: 0,
    keepAliveTimeout: 5000,
    headersTimeout: 60_000,
    requestTimeout: 300_000,
    maxRequestsPerSocket: 0,
  });
  if (listener) server.on('request', listener);
}

inherit(Server, EventEmitter, {
  listening: false,
  address: () => null,
  setTimeout(this: AnyStream, timeout: number, listener?: Callback) {
    this.timeout = timeout;
    return listener ? this.on('timeout', listener) : this;
  },
});
lacks(
  Server.prototype,
  "an HTTP server's ",
  'listen close closeAllConnections closeIdleConnections getConnections ref unref',
);

export const http = lacks(
  {
    ...{
      METHODS,
      STATUS_CODES,
      IncomingMessage,
      OutgoingMessage,
      Server,
      ServerResponse,
      validateHeaderName,
      validateHeaderValue,
    },
    createServer: (...values: unknown[]) => Reflect.construct(Server, values),
    maxHeaderSize: 16384,
  },
  'http.',
  `_connectionListener Agent ClientRequest isValidHeaderName isValidHeaderValue get request setMaxIdleHTTPParsers
  setGlobalProxyFromEnv websocketMask websocketUnmask globalAgent WebSocket CloseEvent MessageEvent`,
);
