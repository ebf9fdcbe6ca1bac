// `net.Socket`: a duplex stream over one end of a connection. https://nodejs.org/api/net.html#class-netsocket

import { familyOf } from './net-addresses.ts';
import { cutsOfAny } from './net-cuts.ts';
import type { End, Name, Reader } from './net-ends.ts';
import { type Code, plainError, socketError } from './net-errors.ts';
import { Countdown } from './net-idle.ts';
import { queueClose } from './net-loop.ts';
import { freePort } from './net-ports.ts';
import { Buffer, unpooled } from '../buffer/buffer.ts';
import { coded, invalidValue, requireNumber, requireType } from '../internal/errors.ts';
import { type Callback, lacks, latin1Text, lowBytes, refuse, withContext } from '../internal/natives.ts';
import '../stream/stream.ts';
import { Duplex } from '../stream/stream-duplex.ts';
import { type AnyStream, type Options, inherit, isOld, tick } from '../stream/stream-life.ts';

/** A parser that has the socket to itself. */
export interface Consumer {
  /** Its own listener for `data`. */
  listener: Callback;
  cuts(before: string, bytes: string): number[];
  /** If it has this, it takes the bytes straight from the connection, until somebody else listens. */
  take?(bytes: string): void;
}

export const [CONSUMER, TIMEOUT, TOTALS] = [Symbol('kConsumer'), Symbol('kTimeout'), Symbol('kBytes')];
/** Stands for a timeout that Node's HTTP sets itself, as an option or as the callback of `setTimeout`. */
export const OF_HTTP = Symbol('kOfHttp');

export const textOf = (chunk: string | Uint8Array, encoding?: string): string =>
  latin1Text(typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk, 0xff);
export const bufferOf = (bytes: string) => unpooled(lowBytes(bytes));

export const touch = (socket: AnyStream): void => socket[TIMEOUT]?.refresh();

export function Socket(this: AnyStream, given?: Options): AnyStream {
  if (!(this instanceof Socket)) return Reflect.construct(Socket, [given]);
  const [socket, options]: [AnyStream, Options] = [this, { ...given }];
  if (options.objectMode) throw invalidValue('options.objectMode', options.objectMode, 'is not supported');
  for (const name of ['fd', 'onread', 'blockList'])
    if (options[name] != null || typeof given === 'number') refuse(`a socket's option \`${name}\``);
  Object.assign(socket, { connecting: false, _hadError: false, _handle: null, _parent: null, _host: null });
  const allowHalfOpen = Boolean(options.allowHalfOpen);
  Duplex.call(socket, { ...options, allowHalfOpen, emitClose: false, autoDestroy: true, decodeStrings: false });
  Object.assign(socket, { server: null, _server: null, [TOTALS]: { read: 0, written: 0 } });
  socket.on('end', forbidWrites);
}

function forbidWrites(this: AnyStream): void {
  if (!this.allowHalfOpen) this.write = writeAfterEnd;
}

function writeAfterEnd(this: AnyStream, ...values: unknown[]): boolean {
  if (!this.writableEnded) return Duplex.prototype.write.apply(this, values);
  const error = plainError('This socket has been ended by the other party', { code: 'EPIPE' });
  if (typeof values.at(-1) === 'function') tick(values.at(-1) as Callback, error);
  this.destroy(error);
  return false;
}

/** The parser of the socket, unless somebody else sees its chunks too. */
function soleConsumer(socket: AnyStream): Consumer | undefined {
  const consumer: Consumer | undefined = socket[CONSUMER];
  const isSole = socket.listenerCount('data') === 1 && socket.listenerCount('readable') === 0;
  return isSole && socket.listeners('data')[0] === consumer?.listener ? consumer : undefined;
}

class SocketReader implements Reader {
  #socket: AnyStream;

  constructor(socket: AnyStream) {
    this.#socket = socket;
  }

  get sight(): Reader['sight'] {
    const socket = this.#socket;
    if (soleConsumer(socket)) return 'messages';
    return socket.readableFlowing && socket.listenerCount('data') === 0 && !socket[TIMEOUT] ? 'nothing' : 'chunks';
  }

  cuts(before: string, bytes: string): number[] {
    return soleConsumer(this.#socket)?.cuts(before, bytes) ?? cutsOfAny(bytes);
  }

  data(bytes: string): void {
    const socket = this.#socket;
    socket[TOTALS].read += bytes.length;
    touch(socket);
    if (socket[CONSUMER]?.take && soleConsumer(socket)) return socket[CONSUMER].take(bytes);
    if (socket[CONSUMER]) socket[CONSUMER].take = undefined;
    if (!socket.push(bufferOf(bytes))) socket._handle?.stopReading();
  }

  end(): void {
    touch(this.#socket);
    this.#socket.push(null);
    this.#socket.read(0);
  }

  reset(): void {
    this.#socket.destroy(socketError('read', 'ECONNRESET'));
  }
}

export function attach(socket: AnyStream, end: End): void {
  socket._handle = end;
  end.reader = new SocketReader(socket);
}

const wasClosed = () => coded(Error, 'ERR_SOCKET_CLOSED', 'Socket is closed');

function write(socket: AnyStream, bytes: () => string, done: Callback): void {
  if (socket.connecting) {
    const message = 'Socket closed before the connection was established';
    const giveUp = () => done(coded(Error, 'ERR_SOCKET_CLOSED_BEFORE_CONNECTION', message));
    socket.once('connect', () => write(socket.off('close', giveUp), bytes, done));
    return void socket.once('close', giveUp);
  }
  if (!socket._handle) return done(wasClosed());
  const text = bytes();
  let isAtOnce = true;
  socket[TOTALS].written += text.length;
  touch(socket);
  socket._handle.write(text, (code?: Code) => {
    if (!isAtOnce) touch(socket);
    done(code && socketError('write', code));
  });
  isAtOnce = false;
}

/** Once it has been asked for, the peer's name outlasts the connection. */
function nameOf(socket: AnyStream, side: 'local' | 'remote'): Options {
  const name: Name | undefined = socket._handle?.[side];
  if (!name?.address || (side === 'remote' && socket.connecting)) return (side === 'remote' && socket._peername) || {};
  if (side === 'remote') socket._peername = name;
  return name;
}

const portIn = (name: Name) => name.address && ((name.portOf ?? name).port ??= freePort());
const familyIn = (name: Name) => name.address && familyOf(name.address);

function setReferenced(socket: AnyStream, method: 'ref' | 'unref'): AnyStream {
  if (socket._handle) socket._handle.setReferenced(method === 'ref');
  else socket.once('connect', socket[method]);
  return socket;
}

const members: ThisType<AnyStream> & Options = {
  _read() {
    if (this.connecting || !this._handle) this.once('connect', () => this._read());
    else this._handle.startReading();
  },
  _write(chunk: string | Uint8Array, encoding: string, done: Callback) {
    if (typeof chunk === 'string' && encoding === 'buffer' && isOld())
      throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'Second argument must be a buffer');
    write(this, () => textOf(chunk, encoding), done);
  },
  _writev(writes: Options[], done: Callback) {
    write(this, () => writes.map(({ chunk, encoding }) => textOf(chunk, encoding)).join(''), done);
  },
  _final(done: Callback) {
    if (this.connecting) this.once('connect', () => this._final(done));
    else if (this._handle) this._handle.shutDown(done);
    else done();
  },
  _destroy(error: unknown, done: Callback) {
    const end: End | null = this._handle;
    this[TIMEOUT]?.clear();
    [this.connecting, this._handle, this[TIMEOUT]] = [false, null, undefined];
    if (end) {
      const { context } = end;
      const cutShort = end.close(this.resetAndClosing);
      const closed = () => (cutShort?.('ECANCELED'), this.emit('close', Boolean(error)));
      withContext(context, () => queueClose(`the close event of ${end.name}`, closed));
    }
    done(error);
    if (!end) tick(() => this.emit('close'));
    if (this._server) this._server._connections--;
    this._server?._emitCloseIfDrained?.();
  },
  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', this.destroy);
  },
  resetAndDestroy() {
    if (!this._handle) return this.destroy(wasClosed());
    if (this.connecting) return this.once('connect', this.resetAndDestroy);
    this.resetAndClosing = true;
    return this.destroy();
  },
  setTimeout(milliseconds: number, listener?: Callback | typeof OF_HTTP) {
    if (this.destroyed) return this;
    this.timeout = milliseconds;
    requireNumber(milliseconds, 'msecs', 0);
    this[TIMEOUT]?.clear();
    const [delay, isOfHttp] = [Math.min(milliseconds, 2 ** 31 - 1), listener === OF_HTTP];
    this[TIMEOUT] = delay > 0 ? new Countdown(delay, isOfHttp, () => this._onTimeout()) : undefined;
    if (listener === undefined || isOfHttp) return this;
    requireType(listener, 'function', 'callback');
    return delay > 0 ? this.once('timeout', listener) : this.removeListener('timeout', listener);
  },
  _onTimeout() {
    this.emit('timeout');
  },
  _unrefTimer() {
    touch(this);
  },
  // Any write may be held back and joined as it is, and a connection is lost only under `--faults`.
  setNoDelay() {
    return this;
  },
  setKeepAlive() {
    return this;
  },
  ref() {
    return setReferenced(this, 'ref');
  },
  unref() {
    return setReferenced(this, 'unref');
  },
  address() {
    const name = nameOf(this, 'local');
    return name.address ? { address: name.address, family: familyIn(name), port: portIn(name) } : {};
  },
  get pending() {
    return !this._handle || this.connecting;
  },
  get _connecting() {
    return this.connecting;
  },
  get readyState() {
    if (this.connecting) return 'opening';
    return this.readable ? (this.writable ? 'open' : 'readOnly') : this.writable ? 'writeOnly' : 'closed';
  },
  get bufferSize() {
    return this._handle ? this.writableLength : undefined;
  },
  get bytesRead() {
    return this[TOTALS]?.read;
  },
  get bytesWritten() {
    const side = this._writableState;
    const queued = side?.buffered.map(({ chunk, encoding }: Options) => Buffer.byteLength(chunk, encoding));
    return queued?.reduce(
      (sum: number, size: number) => sum + size,
      this[TOTALS].written + (this.connecting ? side.writelen : 0),
    );
  },
};
inherit(Socket, Duplex, members);

for (const side of ['local', 'remote'] as const) {
  const parts = { Address: (name: Name) => name.address, Port: portIn, Family: familyIn };
  for (const [part, read] of Object.entries(parts)) {
    Object.defineProperty(Socket.prototype, `${side}${part}`, {
      enumerable: true,
      get() {
        return read(nameOf(this, side));
      },
    });
  }
}
lacks(
  Socket.prototype,
  "a socket's ",
  'setTypeOfService getTypeOfService _getpeername _getsockname _writeGeneric _reset',
);
