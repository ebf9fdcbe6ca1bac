// `http.Server`. https://nodejs.org/api/http.html#class-httpserver

import { CLASSES, CONNECTIONS, Connection } from './http-connection.ts';
import { UNIQUE } from './http-head.ts';
import { IncomingMessage } from './http-incoming.ts';
import { STATUS_CODES } from './http-names.ts';
import { requireStrict } from './http-reader.ts';
import { ServerResponse } from './http-response.ts';
import { captureRejectionSymbol } from '../events/emitter.ts';
import { outOfRange, requireInteger, requireObject } from '../internal/errors.ts';
import { type Callback, clearInterval, refuse, setInterval } from '../internal/natives.ts';
import { isLong } from '../net/net-idle.ts';
import { Server as NetServer } from '../net/net-server.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

const CHECKS = Symbol('http.server.connectionsCheckingInterval');

const connectionsOf = (server: AnyStream): Connection[] => [...server[CONNECTIONS]];

function startChecks(this: AnyStream): void {
  clearInterval(this[CHECKS]);
  if (isLong(this.connectionsCheckingInterval)) return;
  const check = () => connectionsOf(this).forEach(connection => connection.isOverdue && connection.expire());
  this[CHECKS] = setInterval(check, this.connectionsCheckingInterval).unref();
}

function serve(this: AnyStream, socket: AnyStream): void {
  new Connection(this, socket);
}

function hasUpgradeListener(this: AnyStream): boolean {
  return this.listenerCount('upgrade') > 0;
}

/** Makes a `net.Server` one of HTTP, for the sockets of its `event`. */
export function speakHttp(server: AnyStream, values: any[], event: string): Options {
  const [options, listener] = typeof values[0] === 'function' ? [{}, values[0]] : [values[0] ?? {}, values[1]];
  requireObject(options, 'options');
  requireStrict(options);
  if (options.optimizeEmptyRequests) refuse("a server's option `optimizeEmptyRequests`");
  NetServer.call(server, { allowHalfOpen: true, highWaterMark: options.highWaterMark });
  const { requestTimeout = 300_000, headersTimeout = Math.min(60_000, requestTimeout) } = options;
  const { keepAliveTimeout = 5000, keepAliveTimeoutBuffer = 1000, connectionsCheckingInterval = 30_000 } = options;
  const times = {
    requestTimeout,
    headersTimeout,
    keepAliveTimeout,
    keepAliveTimeoutBuffer,
    connectionsCheckingInterval,
  };
  for (const [name, time] of Object.entries(times)) requireInteger(time, name, 0);
  if (requestTimeout > 0 && headersTimeout > requestTimeout)
    throw outOfRange('headersTimeout', '<= requestTimeout', headersTimeout);
  const {
    maxHeaderSize,
    joinDuplicateHeaders,
    requireHostHeader = true,
    rejectNonStandardBodyWrites = false,
  } = options;
  Object.assign(server, times, { maxHeaderSize, joinDuplicateHeaders, requireHostHeader, rejectNonStandardBodyWrites });
  Object.assign(server, { httpAllowHalfOpen: false, timeout: 0, maxHeadersCount: null, maxRequestsPerSocket: 0 });
  server.shouldUpgradeCallback = options.shouldUpgradeCallback ?? hasUpgradeListener;
  server[CLASSES] = {
    request: options.IncomingMessage ?? IncomingMessage,
    response: options.ServerResponse ?? ServerResponse,
  };
  server[UNIQUE] = options.uniqueHeaders?.map((name: string) => name.toLowerCase());
  server[CONNECTIONS] = new Set();
  if (listener) server.on('request', listener);
  server.on(event, serve).on('listening', startChecks);
  return options;
}

export function Server(this: AnyStream, ...values: unknown[]): AnyStream {
  if (!(this instanceof Server)) return Reflect.construct(Server, values);
  speakHttp(this, values, 'connection');
}

export const serverMembers: ThisType<AnyStream> & Options = {
  close(callback?: Callback) {
    this.closeIdleConnections();
    clearInterval(this[CHECKS]);
    return NetServer.prototype.close.call(this, callback);
  },
  closeAllConnections() {
    for (const { socket } of connectionsOf(this)) socket.destroy();
  },
  closeIdleConnections() {
    for (const { socket, isIdle } of connectionsOf(this)) if (isIdle) socket.destroy();
  },
  setTimeout(timeout: number, listener?: Callback) {
    this.timeout = timeout;
    return listener ? this.on('timeout', listener) : this;
  },
  [captureRejectionSymbol](error: unknown, event: string, subject: AnyStream, response: AnyStream) {
    if (event !== 'request') return NetServer.prototype[captureRejectionSymbol].call(this, error, event, subject);
    if (response.headersSent || response.writableEnded) return response.destroy();
    for (const name of response.getHeaderNames()) response.removeHeader(name);
    Object.assign(response, { statusCode: 500 }).end(STATUS_CODES[500]);
  },
};
inherit(Server, NetServer, serverMembers);
