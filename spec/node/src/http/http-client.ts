// `ClientRequest`. https://nodejs.org/api/http.html#class-httpclientrequest

import { Agent, GLOBAL_OPTIONS, whenCreated } from './http-agent.ts';
import { Exchange, closeRequest, passOnError, passOnTimeout } from './http-exchange.ts';
import { UNIQUE, checked, pairsOf, pairsSet, requireUnsent, storeHead, validateHeaderName } from './http-head.ts';
import { OutgoingMessage } from './http-outgoing.ts';
import { requireStrict } from './http-reader.ts';
import { Buffer } from '../buffer/buffer.ts';
import { AbortError, onAbort, requireSignal } from '../internal/abort.ts';
import { coded, invalidType, requireNumber, requireType } from '../internal/errors.ts';
import type { Callback } from '../internal/natives.ts';
import { hangUp } from '../net/net-errors.ts';
import { isOld } from '../net/net-loop.ts';
import { PREMATURE, finished } from '../stream/stream-finished.ts';
import { type AnyStream, type Options, inherit, tick } from '../stream/stream-life.ts';
import { urlToHttpOptions } from '../url/url.ts';

export const defaults = { globalAgent: Reflect.construct(Agent, [GLOBAL_OPTIONS]) };

/** What `destroy` was given. */
const REASON = Symbol('kError');
const WITHOUT_BODY = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT'];

/** The arguments of `request` and `get`, as options and a listener. */
export function optionsOf(values: any[]): [Options, Callback | undefined] {
  const isUrl = typeof values[0] === 'string' || values[0] instanceof URL;
  const [options, listener] = typeof values[+isUrl] === 'function' ? [{}, values[+isUrl]] : values.slice(+isUrl);
  return [Object.assign(Object.create(null), isUrl && urlToHttpOptions(new URL(values[0])), options), listener];
}

function agentFor(options: Options, usual: AnyStream): AnyStream {
  const { agent } = options;
  if (agent === false) return new usual.constructor();
  if (agent == null) return typeof options.createConnection === 'function' ? undefined : usual;
  if (typeof agent.addRequest === 'function') return agent;
  throw invalidType('options.agent', 'one of Agent-like Object, undefined, or false', agent);
}

function addHeaders(request: AnyStream, options: Options, defaultPort: number): void {
  const { host, port, headers, auth } = options;
  if (Array.isArray(headers)) return storeHead(request, firstLine(request), checked(pairsOf(headers)));
  for (const [name, value] of pairsOf(headers)) request.setHeader(name, value);
  const name = /^[^[].*:.*:|^::/.test(host) ? `[${host}]` : host;
  if (!request.getHeader('host') && (options.setHost ?? options.setDefaultHeaders !== false))
    request.setHeader('Host', Number(port) === defaultPort ? name : `${name}:${port}`);
  if (auth && !request.getHeader('authorization'))
    request.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  if (request.getHeader('expect')) request._implicitHeader();
}

const firstLine = (request: AnyStream) => `${request.method} ${request.path} HTTP/1.1`;

function abortOn(signal: AbortSignal, request: AnyStream): void {
  requireSignal(signal, 'signal');
  const abort = () => request.destroy(new AbortError(signal));
  if (signal.aborted) abort();
  // As for any stream, Node's own listener takes the error.
  else request.once('close', onAbort(signal, abort)).on('error', () => {});
}

export function ClientRequest(this: AnyStream, ...values: unknown[]): void {
  const [{ signal, ...options }, listener] = optionsOf(values);
  OutgoingMessage.call(this, { highWaterMark: options.highWaterMark });
  requireStrict(options);
  const usual = options._defaultAgent || defaults.globalAgent;
  const agent = agentFor(options, usual);
  const [protocol, expected] = [options.protocol || usual.protocol, agent?.protocol || usual.protocol];
  if (/[^\x21-\xff]/.test(options.path || ''))
    throw coded(TypeError, 'ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters');
  if (protocol !== expected)
    throw coded(TypeError, 'ERR_INVALID_PROTOCOL', `Protocol "${protocol}" not supported. Expected "${expected}"`);
  const defaultPort = options.defaultPort || agent?.defaultPort;
  options.port ||= defaultPort || 80;
  options.host = options.hostname || options.host || 'localhost';
  requireType(options.host, 'string', 'options.host');
  if (options.method) requireType(options.method, 'string', 'options.method');
  validateHeaderName(options.method || 'GET', 'Method');
  if (options.timeout !== undefined) requireNumber((this.timeout = options.timeout), 'timeout', 0);

  const [method, { maxHeaderSize, joinDuplicateHeaders, socketPath }] = [
    (options.method || 'GET').toUpperCase(),
    options,
  ];
  const lasts = Boolean(agent && (agent.keepAlive || Number.isFinite(agent.maxSockets)));
  Object.assign(this, { agent, socketPath, method, maxHeaderSize, joinDuplicateHeaders, path: options.path || '/' });
  Object.assign(this, {
    _ended: false,
    res: null,
    aborted: false,
    timeoutCb: null,
    upgradeOrConnect: false,
    parser: null,
  });
  Object.assign(this, { maxHeadersCount: null, reusedSocket: false, host: options.host, protocol });
  Object.assign(this, {
    useChunkedEncodingByDefault: !WITHOUT_BODY.includes(method),
    _last: !lasts,
    shouldKeepAlive: lasts,
  });
  this._removedConnection = this._removedContLen = this._removedTE = options.setDefaultHeaders === false;
  this[UNIQUE] = options.uniqueHeaders?.map((name: string) => name.toLowerCase());
  if (signal) abortOn(signal, this);
  if (listener) this.once('response', listener);
  addHeaders(this, options, defaultPort);
  if (agent) return agent.addRequest(this, options);
  whenCreated(
    created => options.createConnection({ ...options, path: socketPath }, created),
    (error, socket) => (error ? tick(() => this.emit('error', error)) : this.onSocket(socket)),
  );
}

/** It was destroyed before it had a socket, or none could be made. */
function giveUp(request: AnyStream, socket: AnyStream, error: unknown): void {
  const close = (reason: unknown) => {
    if (!request.aborted) reason ||= hangUp('socket hang up');
    if (reason && !socket?._hadError) request.emit('error', reason);
    closeRequest(request);
  };
  request.destroyed = true;
  if (socket && (error || !request.agent || socket.destroyed)) {
    const closed = (reason?: Options) => close(reason && reason.code !== PREMATURE ? reason : error);
    return void finished(socket.destroy(error || request[REASON]), closed);
  }
  socket?.emit('free');
  socket?.removeListener('error', passOnError);
  close(error || request[REASON]);
}

function withSocket(request: AnyStream, use: (socket: AnyStream) => void): void {
  if (request.socket) use(request.socket);
  else request.once('socket', use);
}

function hearTimeouts(request: AnyStream): void {
  if (!request.timeoutCb) withSocket(request, socket => socket.once('timeout', passOnTimeout));
  request.timeoutCb = passOnTimeout;
}

const members: ThisType<AnyStream> & Options = {
  _implicitHeader() {
    requireUnsent(this, 'render');
    storeHead(this, firstLine(this), pairsSet(this));
  },
  onSocket(socket: AnyStream, error?: unknown) {
    if (socket && !error && !isOld()) Object.assign(socket, { _httpMessage: this }).on('error', passOnError);
    tick(() => {
      if (this.destroyed || error) return giveUp(this, socket, error);
      new Exchange(this, socket);
      if (this.timeout !== undefined || this.agent?.options?.timeout) hearTimeouts(this);
      this.emit('socket', socket);
      this._flush();
    });
  },
  abort() {
    if (this.aborted) return;
    this.aborted = true;
    tick(() => this.emit('abort'));
    this.destroy();
  },
  destroy(error?: unknown) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.res?._dump();
    if (this.writableFinished && this.res?.complete && !isOld()) return this;
    this[REASON] = error;
    this.socket?.destroy(error);
    return this;
  },
  setTimeout(milliseconds: number, listener?: Callback) {
    if (this._ended) return this;
    hearTimeouts(this);
    requireNumber(milliseconds, 'msecs', 0);
    if (listener) this.once('timeout', listener);
    withSocket(this, socket => {
      if (socket.connecting) socket.once('connect', () => socket.setTimeout(milliseconds));
      else socket.setTimeout(milliseconds);
    });
    return this;
  },
  clearTimeout(listener?: Callback) {
    this.setTimeout(0, listener);
  },
  setNoDelay(isOn?: boolean) {
    withSocket(this, socket => socket.setNoDelay(isOn));
  },
  setSocketKeepAlive(...values: unknown[]) {
    withSocket(this, socket => socket.setKeepAlive(...values));
  },
};
inherit(ClientRequest, OutgoingMessage, members);
