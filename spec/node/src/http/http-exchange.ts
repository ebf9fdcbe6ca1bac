// An HTTP client's side of a connection, while one request has it.

import { announceDrain } from './http-outgoing.ts';
import type { Head } from './http-parser.ts';
import { MessageReader } from './http-reader.ts';
import type { Callback } from '../internal/natives.ts';
import { hangUp } from '../net/net-errors.ts';
import { isOld } from '../net/net-loop.ts';
import { CONSUMER, type Consumer, textOf } from '../net/net-socket.ts';
import { type AnyStream, tick } from '../stream/stream-life.ts';

const isInformation = (status: number) => status < 200 && status !== 101;

export const closeRequest = (request: AnyStream) =>
  Object.assign(request, { destroyed: true, _closed: true }).emit('close');

export function passOnTimeout(this: AnyStream): void {
  this._httpMessage?.emit('timeout');
}

function passTimeoutToResponse(this: AnyStream): void {
  this._httpMessage?.res?.emit('timeout');
}

/** Node 26 listens from the moment at which a request is given the socket, a tick before the exchange begins. */
export function passOnError(this: AnyStream, error: unknown): void {
  this._hadError = true;
  this._httpMessage?.emit('error', error);
  this[CONSUMER]?.stopReading(true);
  this.destroy();
}

export class Exchange implements Consumer {
  #request: AnyStream;
  #socket: AnyStream;
  #reader: MessageReader;
  #listeners: Record<string, Callback>;

  listener = (chunk: Uint8Array) => this.#reader.feed(textOf(chunk), false, error => this.#afterData(error));

  constructor(request: AnyStream, socket: AnyStream) {
    [this.#request, this.#socket] = [request, socket];
    this.#reader = new MessageReader(socket, request, (response, head) => this.#receive(response, head));
    Object.assign(request, { socket, parser: this.#reader });
    Object.assign(socket, { parser: this.#reader, _httpMessage: request, [CONSUMER]: this });
    this.#listeners = {
      data: this.listener,
      end: () => (this.#hangUp(), this.stopReading(true), socket.destroy()),
      close: () => this.#hearClose(),
      drain: () => announceDrain(request),
    };
    if (!socket.listeners('error').includes(passOnError)) socket.on('error', passOnError);
    for (const [name, listener] of Object.entries(this.#listeners)) socket.on(name, listener);
  }

  cuts(before: string, bytes: string): number[] {
    return this.#reader.parser.cuts(before, bytes);
  }

  #stopListening(...names: string[]): void {
    for (const name of names) this.#socket.removeListener(name, this.#listeners[name] ?? passOnError);
  }

  /** With `isAtEnd`, a body that lasts until the connection ends is complete. */
  stopReading(isAtEnd = false): void {
    if (isAtEnd && this.#reader.socket) this.#reader.finish();
    this.#reader.free();
    this.#request.parser = null;
    if (this.#socket[CONSUMER] === this) this.#socket[CONSUMER] = undefined;
    this.#stopListening('data', 'end');
  }

  #hangUp(): void {
    if (this.#request.res || this.#socket._hadError) return;
    this.#socket._hadError = true;
    this.#request.emit('error', hangUp('socket hang up'));
  }

  #hearClose(): void {
    const request = this.#request;
    const response = request.res;
    request.destroyed = true;
    if (response && !response.complete) response.destroy(hangUp('aborted'));
    this.#hangUp();
    closeRequest(request);
    if (response?.readable && !response.aborted) response.push(null);
    request.outputData.length = 0;
    this.stopReading(true);
  }

  #afterData(error?: Error): void {
    const response = this.#reader.incoming;
    if (error) {
      this.stopReading();
      Object.assign(this.#socket.destroy(), { _hadError: true });
      this.#request.emit('error', error);
    } else if (response?.upgrade) {
      this.#handOver(response);
    } else if (response?.complete && !isInformation(response.statusCode)) {
      this.stopReading();
      this.#stopListening('drain');
    }
  }

  #handOver(response: AnyStream): void {
    const [request, socket] = [this.#request, this.#socket];
    const event = request.method === 'CONNECT' ? 'connect' : 'upgrade';
    this.stopReading();
    this.#stopListening('drain');
    socket.removeListener('timeout', passOnTimeout);
    if (request.listenerCount(event) === 0) return void socket.destroy();
    request.upgradeOrConnect = true;
    socket.emit('agentRemove');
    this.#stopListening('close', 'error');
    socket._httpMessage = socket._readableState.flowing = null;
    request.emit(event, response, socket, this.#reader.takeRest());
    closeRequest(request);
  }

  #receive(response: AnyStream, head: Head): void {
    const [request, socket] = [this.#request, this.#socket];
    if (request.res) return void socket.destroy();
    if (!response.upgrade && isInformation(response.statusCode)) {
      const { statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders } =
        response;
      if (statusCode === 100) request.emit('continue');
      const information = {
        statusCode,
        statusMessage,
        httpVersion,
        httpVersionMajor,
        httpVersionMinor,
        headers,
        rawHeaders,
      };
      return void request.emit('information', information);
    }
    request.res = response;
    if (response.upgrade) return;
    request.shouldKeepAlive &&= head.keepsAlive;
    response.req = request;
    response.on('end', () => this.#hearResponseEnd(response));
    request.on(
      'finish',
      () => request.shouldKeepAlive && request._ended && (!request.destroyed || isOld()) && this.#release(),
    );
    socket.on('timeout', passTimeoutToResponse);
    if (request.aborted || !request.emit('response', response)) response._dump();
  }

  #hearResponseEnd(response: AnyStream): void {
    const [request, socket] = [this.#request, this.#socket];
    socket.removeListener('timeout', passOnTimeout).removeListener('timeout', passTimeoutToResponse);
    request._ended = true;
    if (request.shouldKeepAlive) {
      if (request.writableFinished && !response.aborted) this.#release();
    } else if (socket.writable) {
      socket[socket.destroySoon ? 'destroySoon' : 'end']();
    }
  }

  /** Both messages are through, and the socket goes back to its agent. */
  #release(): void {
    const [request, socket] = [this.#request, this.#socket];
    if (request.timeoutCb) socket.setTimeout(0, request.timeoutCb);
    this.#stopListening('close', 'error', 'data', 'end');
    tick(() => (closeRequest(request), socket.emit('free')));
    Object.assign(request, { timeoutCb: null, destroyed: true });
    request.res.socket = null;
  }
}
