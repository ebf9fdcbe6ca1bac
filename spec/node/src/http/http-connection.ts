// An HTTP server's side of one connection: its requests in order, their responses, and its limits.

import { UNIQUE } from './http-head.ts';
import { STATUS_CODES } from './http-names.ts';
import { announceClose, announceDrain } from './http-outgoing.ts';
import type { Head } from './http-parser.ts';
import { MessageReader } from './http-reader.ts';
import { coded } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { hangUp } from '../net/net-errors.ts';
import { Countdown, isLong } from '../net/net-idle.ts';
import { isOld } from '../net/net-loop.ts';
import { CONSUMER, type Consumer, OF_HTTP, textOf } from '../net/net-socket.ts';
import { type AnyStream, type Options, tick } from '../stream/stream-life.ts';

export const [CLASSES, CONNECTIONS] = [Symbol('kClasses'), Symbol('http.server.connections')];
const REFUSALS: Options = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 };
const ignore = () => {};

export class Connection implements Consumer {
  readonly socket: AnyStream;
  /** A request has taken too long, and the server's next check is to end it. */
  isOverdue = false;
  #server: AnyStream;
  #reader: MessageReader;
  /** The requests that have no finished response, and the responses that wait for the socket. */
  #requests: AnyStream[] = [];
  #waiting: AnyStream[] = [];
  #heldBytes = 0;
  #count = 0;
  #isKeptAlive = false;
  #limits: { headersTimeout?: Countdown; requestTimeout?: Countdown } = {};
  #listeners: Record<string, Callback>;

  listener = (chunk: Uint8Array) => this.#feed(textOf(chunk), false);
  take?: (bytes: string) => void = bytes => this.#feed(bytes, true);

  constructor(server: AnyStream, socket: AnyStream) {
    [this.#server, this.socket] = [server, socket];
    this.#reader = new MessageReader(
      socket,
      server,
      (request, head) => this.#answer(request, head),
      server[CLASSES].request,
    );
    Object.assign(socket, { server, parser: this.#reader, _paused: false, [CONSUMER]: this });
    if (server.timeout) socket.setTimeout?.(server.timeout);
    this.#listeners = {
      timeout: () => this.#timeOut(),
      data: this.listener,
      error: error => this.fail(error),
      end: () => this.#hearEnd(),
      close: () => this.#hearClose(),
      drain: () => this.#drain(),
      // While the parser reads the connection itself, only these two hold it back.
      pause: () => this.take && socket._handle?.stopReading(),
      resume: () => this.take && (socket._paused ? socket.pause() : socket._handle?.startReading()),
    };
    for (const [name, listener] of Object.entries(this.#listeners)) socket.on(name, listener);
    server[CONNECTIONS].add(this);
    this.#watch(true, true);
  }

  cuts(before: string, bytes: string): number[] {
    return this.#reader.parser.cuts(before, bytes);
  }

  get isIdle(): boolean {
    const isUnused = this.#count === 0 && isOld();
    return (
      ['idle', 'over'].includes(this.#reader.parser.stage) && this.socket._httpMessage?.finished !== false && !isUnused
    );
  }

  /** Starts or stops the limits on the time that a head and a whole request may take. */
  #watch(head: boolean, whole: boolean): void {
    const [server, limits] = [this.#server, this.#limits];
    const interval = server.connectionsCheckingInterval;
    // A long interval has no timer of its own, so the check is taken to come as soon as it can.
    const expire = () => (isLong(interval) ? this.expire() : (this.isOverdue = true));
    for (const [name, applies] of [
      ['headersTimeout', head],
      ['requestTimeout', whole && !(head && this.#count === 0 && server.headersTimeout)],
    ] as const) {
      if (!applies) limits[name]?.clear();
      if (!applies || !(server[name] > 0)) limits[name] = undefined;
      else limits[name] ??= new Countdown(Math.max(server[name], isLong(interval) ? interval : 0), true, expire);
    }
    this.isOverdue &&= whole;
  }

  expire(): void {
    this.#watch(false, false);
    if (this.#server.listening) this.fail(coded(Error, 'ERR_HTTP_REQUEST_TIMEOUT', 'Request timeout'));
  }

  #feed(bytes: string, isStraight: boolean): void {
    this.#reader.feed(bytes, isStraight, error => {
      const { incoming, parser } = this.#reader;
      if (error) return this.fail(error);
      if (incoming?.upgrade) return this.#handOver(incoming);
      if (!this.socket.destroyed) this.#watch(parser.stage === 'head', !['idle', 'over'].includes(parser.stage));
    });
  }

  #leave(): void {
    this.#watch(false, false);
    this.#server[CONNECTIONS].delete(this);
    this.#reader.free();
    this.socket[CONSUMER] = undefined;
  }

  #handOver(request: AnyStream): void {
    const [{ socket }, event] = [this, request.method === 'CONNECT' ? 'connect' : 'upgrade'];
    for (const [name, listener] of Object.entries(this.#listeners)) socket.removeListener(name, listener);
    this.#leave();
    if (this.#server.listenerCount(event) === 0) return void socket.destroy();
    socket._readableState.flowing = null;
    this.#server.emit(event, request, socket, this.#reader.takeRest());
  }

  fail(error: Options): void {
    const { socket } = this;
    socket.removeListener('error', this.#listeners.error);
    if (!socket.listeners('error').includes(ignore)) socket.on('error', ignore);
    if (this.#server.emit('clientError', error, socket)) return;
    const status = REFUSALS[error.code] ?? 400;
    if (socket.writable && !socket._httpMessage?._headerSent)
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    socket.destroy(error);
  }

  #timeOut(): void {
    const [{ socket }, request] = [this, this.#reader.incoming];
    const told = [request?.complete === false && request, socket._httpMessage, this.#server];
    if (!told.map(emitter => emitter && emitter.emit('timeout', socket)).some(Boolean)) socket.destroy();
  }

  #hearEnd(): void {
    const [error, last] = [this.#reader.finish(), this.#waiting.at(-1) ?? this.socket._httpMessage];
    if (error) this.fail(error);
    else if (this.#server.httpAllowHalfOpen && last) last._last = true;
    else this.socket.end();
  }

  #hearClose(): void {
    this.#leave();
    const responses = this.#waiting.length > 0 && !isOld() ? this.#waiting.splice(0) : [];
    for (const message of [...this.#requests.splice(0), ...responses]) message.destroy(hangUp('aborted'));
  }

  #drain(): void {
    const { socket } = this;
    if (socket._paused && this.#heldBytes <= socket.writableHighWaterMark)
      Object.assign(socket, { _paused: false }).resume();
    if (socket._httpMessage?.writableLength === 0) announceDrain(socket._httpMessage);
  }

  #answer(request: AnyStream, head: Head): void {
    const [server, { socket }] = [this.#server, this];
    this.#count++;
    this.#watch(false, head.hasBody && Boolean(this.#limits.requestTimeout));
    if (this.#isKeptAlive) socket.setTimeout(server.timeout || 0);
    this.#isKeptAlive = false;
    request.upgrade &&= request.method === 'CONNECT' || Boolean(server.shouldUpgradeCallback(request));
    if (request.upgrade) return head.hasBody ? refuse('a request for an upgrade that has a body') : undefined;

    this.#requests.push(request);
    const { writableHighWaterMark: highWaterMark } = socket;
    if (socket._writableState.needDrain || this.#heldBytes >= highWaterMark)
      Object.assign(socket, { _paused: true }).pause();
    const { rejectNonStandardBodyWrites, keepAliveTimeout, maxRequestsPerSocket } = server;
    const response = new server[CLASSES].response(request, { highWaterMark, rejectNonStandardBodyWrites });
    Object.assign(response, { _keepAliveTimeout: keepAliveTimeout, _maxRequestsPerSocket: maxRequestsPerSocket });
    Object.assign(response, { shouldKeepAlive: head.keepsAlive, [UNIQUE]: server[UNIQUE] });
    response._onPendingData = (bytes: number) => ((this.#heldBytes += bytes), this.#drain());
    if (socket._httpMessage) this.#waiting.push(response);
    else response.assignSocket(socket);
    response.on('finish', () => this.#moveOn(request, response));
    if (request.httpVersion !== '1.1' || this.#admits(request, response)) server.emit('request', request, response);
  }

  /** Deals with what HTTP/1.1 asks of a server, and says whether the request is left for the program. */
  #admits(request: AnyStream, response: AnyStream): boolean {
    const [server, { host, expect }] = [this.#server, request.headers];
    const most = server.maxRequestsPerSocket > 0 ? server.maxRequestsPerSocket : Infinity;
    const turnAway = (...head: unknown[]) => (response.writeHead(...head), response.end(), false);
    if (server.requireHostHeader && host === undefined) return turnAway(400, ['Connection', 'close']);
    response.maxRequestsOnConnectionReached = this.#count >= most;
    if (this.#count > most) return (server.emit('dropRequest', request, this.socket), turnAway(503));
    if (expect === undefined) return true;
    if (!/\b100-continue\b/i.test(expect)) return !server.emit('checkExpectation', request, response) && turnAway(417);
    response._expect_continue = true;
    return !server.emit('checkContinue', request, response) && (response.writeContinue(), true);
  }

  #moveOn(request: AnyStream, response: AnyStream): void {
    const [server, { socket }, reader] = [this.#server, this, this.#reader];
    this.#requests.shift();
    if (!request._consuming && !request._readableState.resumeScheduled) request._dump();
    response.detachSocket(socket);
    const forget = () => reader.incoming === request && (reader.incoming = null);
    if (request.readableEnded) forget();
    else request.on('end', forget);
    tick(announceClose, response);
    if (response._last) socket[socket.destroySoon ? 'destroySoon' : 'end']();
    else if (this.#waiting.length > 0) this.#waiting.shift().assignSocket(socket);
    else if (server.keepAliveTimeout > 0 && socket.setTimeout) {
      socket.setTimeout(server.keepAliveTimeout + server.keepAliveTimeoutBuffer, OF_HTTP);
      this.#isKeptAlive = true;
    }
  }
}
