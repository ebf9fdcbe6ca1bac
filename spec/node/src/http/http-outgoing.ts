// `OutgoingMessage`, which writes to any stream that it is given as a socket.
// https://nodejs.org/api/http.html#class-httpoutgoingmessage

import { HEADERS, headerMembers } from './http-head.ts';
import { Buffer } from '../buffer/buffer.ts';
import { captureRejectionSymbol } from '../events/emitter.ts';
import { coded, invalidType } from '../internal/errors.ts';
import { type Callback, lacks } from '../internal/natives.ts';
import { isOld } from '../net/net-loop.ts';
import { type AnyStream, type Options, Stream, defaultMark, inherit, mixIn } from '../stream/stream-life.ts';
import { tick, wasDestroyed } from '../stream/stream-life.ts';

interface Write {
  data: any;
  encoding?: string | null;
  callback?: Callback;
}

class Progress {
  /** What has been written in this tick, and is to be one chunk. */
  chunk: Write[] = [];
  corks = 0;
  needsDrain = false;
  isFinished = false;
  errored: unknown = null;
  /** Why it could not finish. */
  failure: unknown = null;
  whenFinished: Callback[] = [];
  bodyBytes = 0;
  highWaterMark?: number;
  rejectsBody?: boolean;
}

export const PROGRESS = Symbol('kProgress');
const progressOf = (message: AnyStream): Progress => message[PROGRESS];
const ignore = () => {};

const DEFAULTS = {
  ...{ outputSize: 0, writable: true, destroyed: false, _last: false, chunkedEncoding: false, shouldKeepAlive: true },
  ...{ useChunkedEncodingByDefault: true, sendDate: false, finished: false, socket: null, strictContentLength: false },
  ...{ _removedConnection: false, _removedContLen: false, _removedTE: false, _contentLength: null, _hasBody: true },
  ...{ _trailer: '', _headerSent: false, _closed: false, _header: null, _onPendingData: ignore, [HEADERS]: null },
};

export function OutgoingMessage(this: AnyStream, options?: Options): void {
  Stream.call(this);
  const settings = { highWaterMark: options?.highWaterMark, rejectsBody: options?.rejectNonStandardBodyWrites };
  Object.assign(this, DEFAULTS, { outputData: [], [PROGRESS]: Object.assign(new Progress(), settings) });
}

export function announceClose(message: AnyStream): void {
  if (!message._closed) Object.assign(message, { destroyed: true, _closed: true }).emit('close');
}

export function announceDrain(message: AnyStream): void {
  if (!message || message.finished || !progressOf(message).needsDrain) return;
  progressOf(message).needsDrain = false;
  message.emit('drain');
}

function hold(message: AnyStream, write: Write, end: 'push' | 'unshift'): void {
  message.outputData[end](write);
  message.outputSize += write.data.length;
  message._onPendingData(write.data.length);
}

/** Whether the socket has room for more, if anything was held. */
function release(message: AnyStream): boolean | undefined {
  const { socket, outputData, outputSize } = message;
  if (outputData.length === 0) return undefined;
  Object.assign(message, { outputData: [], outputSize: 0 });
  socket.cork();
  const hasRoom = outputData.map((it: Write) => socket.write(it.data, it.encoding, it.callback)).at(-1);
  socket.uncork();
  message._onPendingData(-outputSize);
  return hasRoom;
}

function sendChunk(message: AnyStream, writes: Write[]): boolean {
  const length = writes.reduce((sum, { data, encoding }) => sum + Buffer.byteLength(data, encoding ?? undefined), 0);
  const tellAll = (error: unknown) => writes.forEach(({ callback }) => callback!(error));
  if (length === 0) return message._send('', 'latin1', tellAll);
  message._send(`${length.toString(16)}\r\n`, 'latin1');
  for (const { data, encoding } of writes) message._send(data, encoding);
  return message._send('\r\n', 'latin1', tellAll);
}

function flushChunk(message: AnyStream): void {
  const writes = progressOf(message).chunk.splice(0);
  if (writes.length === 0) return;
  if (!message.destroyed && !message.socket?.destroyed) return void sendChunk(message, writes);
  const error = progressOf(message).errored || message.socket?.errored || wasDestroyed('write');
  for (const { callback } of writes) if (callback !== ignore) tick(callback!, error);
}

function refuseAfterEnd(message: AnyStream, callback: Callback): void {
  const error = coded(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end');
  tick(() => (callback(error), message.destroyed || message.emit('error', error)));
}

function checkLength(message: AnyStream, length: number, isLast: boolean): void {
  const [total, promised] = [(progressOf(message).bodyBytes += length), message._contentLength];
  if (
    promised === null ||
    !message._hasBody ||
    message.chunkedEncoding ||
    (isLast ? total === promised : total <= promised)
  )
    return;
  const words = `Response body's content-length of ${total} byte(s) does not match the content-length of ${promised} byte(s) set in header`;
  throw coded(Error, 'ERR_HTTP_CONTENT_LENGTH_MISMATCH', words);
}

function write(message: AnyStream, data: any, encoding: string | null, callback: Callback, isLast: boolean): boolean {
  if (data === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  if (typeof data !== 'string' && !(data instanceof Uint8Array))
    throw invalidType('chunk', 'of type string or an instance of Buffer or Uint8Array', data);
  if (message.finished) return (refuseAfterEnd(message, callback), false);
  if (message.destroyed) return (tick(callback, wasDestroyed('write')), false);
  const [progress, length] = [progressOf(message), () => Buffer.byteLength(data, encoding ?? undefined)];
  if (message.strictContentLength) checkLength(message, length(), isLast);
  if (!message._header) {
    if (isLast) message._contentLength = length();
    message._implicitHeader();
  }
  if (!message._hasBody && progress.rejectsBody)
    throw coded(
      Error,
      'ERR_HTTP_BODY_NOT_ALLOWED',
      'Adding content for this request method or response status is not allowed.',
    );
  if (!message._hasBody) return (tick(callback), true);
  if (!isLast && message.socket && !message.socket.writableCorked) {
    message.cork();
    tick(() => message.uncork());
  }
  if (!message.chunkedEncoding) return message._send(data, encoding, callback);
  if (progress.corks === 0 || isOld()) return sendChunk(message, [{ data, encoding, callback }]);
  progress.chunk.push({ data, encoding, callback });
  return message.writableLength < message.writableHighWaterMark;
}

/** All has been written, or the socket has failed. Only Node 26 tells the callbacks of `end` of that. */
function conclude(message: AnyStream, error?: unknown): void {
  const [progress, { socket }] = [progressOf(message), message];
  const reason = error || progress.errored || socket?.errored || (socket?._hadError && wasDestroyed('end'));
  if (reason && !isOld()) progress.failure = reason;
  else if (socket?._hadError) return;
  progress.isFinished = !progress.failure;
  for (const callback of progress.whenFinished.splice(0)) callback(progress.failure);
  if (progress.isFinished) message.emit('finish');
}

function awaitFinish(message: AnyStream, callback: Callback): void {
  const progress = progressOf(message);
  if (message.writableFinished)
    callback(coded(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
  else if (progress.failure) tick(callback, progress.failure);
  else if (isOld()) message.once('finish', callback);
  else progress.whenFinished.push(callback);
}

function end(this: AnyStream, ...values: any[]): AnyStream {
  const callback = values.find(value => typeof value === 'function');
  const [data, encoding] = values.map(value => (value === callback ? undefined : value));
  if (this.finished) {
    if (data && !this.destroyed) refuseAfterEnd(this, callback ?? ignore);
    else if (!data && callback) awaitFinish(this, callback);
    return this;
  }
  this.socket?.cork();
  if (data) write(this, data, encoding, ignore, true);
  else if (!this._header) Object.assign(this, { _contentLength: 0 })._implicitHeader();
  if (callback) awaitFinish(this, callback);
  if (this.strictContentLength) checkLength(this, 0, true);
  flushChunk(this);
  const finish = (error?: unknown) => conclude(this, error);
  if (this._hasBody && this.chunkedEncoding) this._send(`0\r\n${this._trailer}\r\n`, 'latin1', finish);
  else if (!this._headerSent || this.writableLength || data) this._send('', 'latin1', finish);
  else tick(finish);
  progressOf(this).corks = 0;
  for (let corks = this.socket?.writableCorked ?? 0; corks > 0; corks--) this.socket.uncork();
  this.finished = true;
  if (this.outputData.length === 0 && this.socket?._httpMessage === this) this.emit('prefinish');
  return this;
}

const members: ThisType<AnyStream> & Options = {
  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
  get writableEnded() {
    return this.finished;
  },
  get writableFinished() {
    return progressOf(this).isFinished || (this.finished && this.writableLength === 0 && isOld());
  },
  get writableLength() {
    const inChunk = progressOf(this).chunk.reduce((sum, { data }) => sum + data.length, 0);
    return this.outputSize + inChunk + (this.socket?.writableLength ?? 0);
  },
  get writableHighWaterMark() {
    return this.socket?.writableHighWaterMark ?? progressOf(this).highWaterMark ?? defaultMark(false);
  },
  get writableNeedDrain() {
    return !this.destroyed && !this.finished && progressOf(this).needsDrain;
  },
  get writableCorked() {
    return progressOf(this).corks;
  },
  get writableObjectMode() {
    return false;
  },
  get closed() {
    return this._closed;
  },
  get errored() {
    return progressOf(this).errored;
  },
  /** The head goes with the first data. */
  _send(data: any, encoding?: string | null, callback?: Callback) {
    if (!this._headerSent && this._header !== null) {
      this._headerSent = true;
      if (typeof data === 'string' && /^(utf8|latin1|)$/.test(encoding ?? '')) data = this._header + data;
      else hold(this, { data: this._header, encoding: 'latin1' }, 'unshift');
    }
    return this._writeRaw(data, encoding, callback);
  },
  _writeRaw(data: any, encoding?: string | null, callback?: Callback) {
    const { socket } = this;
    if (socket?.destroyed) return false;
    if (socket?._httpMessage === this && socket.writable)
      return (release(this), socket.write(data, encoding, callback));
    hold(this, { data, encoding, callback }, 'push');
    return this.outputSize < this.writableHighWaterMark;
  },
  /** It has been given its socket. */
  _flush() {
    if (!this.socket?.writable) return;
    for (let corks = progressOf(this).corks; corks > 0; corks--) this.socket.cork();
    const hasRoom = release(this);
    if (this.finished) this.emit('prefinish');
    else if (hasRoom !== false) announceDrain(this);
  },
  _implicitHeader() {
    throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The _implicitHeader() method is not implemented');
  },
  flushHeaders() {
    if (!this._header) this._implicitHeader();
    this._send('');
  },
  cork() {
    progressOf(this).corks++;
    this.socket?.cork();
  },
  uncork() {
    const progress = progressOf(this);
    if (progress.corks === 0) return;
    const isLast = --progress.corks === 0 && progress.chunk.length > 0;
    if (isLast) flushChunk(this);
    this.socket?.uncork();
    if (isLast && this.writableLength === 0) announceDrain(this);
  },
  write(data: unknown, encoding: any, callback?: Callback) {
    if (typeof encoding === 'function') [encoding, callback] = [null, encoding];
    const hasRoom = write(this, data, encoding, typeof callback === 'function' ? callback : ignore, false);
    progressOf(this).needsDrain ||= !hasRoom;
    return hasRoom;
  },
  end,
  setTimeout(milliseconds: number, listener?: Callback) {
    if (listener) this.on('timeout', listener);
    if (this.socket) this.socket.setTimeout(milliseconds);
    else this.once('socket', (socket: AnyStream) => socket.setTimeout(milliseconds));
    return this;
  },
  destroy(error?: unknown) {
    if (this.destroyed) return this;
    [this.destroyed, progressOf(this).errored] = [true, error];
    flushChunk(this);
    if (this.socket) this.socket.destroy(error);
    else if (isOld()) this.once('socket', (socket: AnyStream) => socket.destroy(error));
    else tick(announceClose, this);
    return this;
  },
  pipe() {
    this.emit('error', coded(Error, 'ERR_STREAM_CANNOT_PIPE', 'Cannot pipe, not readable'));
  },
  [captureRejectionSymbol](error: unknown) {
    this.destroy(error);
  },
};
inherit(OutgoingMessage, Stream, members);
mixIn(OutgoingMessage, headerMembers);
lacks(OutgoingMessage.prototype, "an HTTP message's ", '_storeHeader _renderHeaders _flushOutput _finish');
