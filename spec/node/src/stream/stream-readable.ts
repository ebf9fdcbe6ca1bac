// The readable side of a stream. https://nodejs.org/api/stream.html#readable-streams

import { Buffer } from '../buffer/buffer.ts';
import { coded, invalidType, outOfRange } from '../internal/errors.ts';
import type { Callback } from '../internal/natives.ts';
import { type AnyStream, type Options, Side, Stream, begin, fail, inherit, lifeMembers } from './stream-life.ts';
import { isOld, notImplemented, tick } from './stream-life.ts';
import { StringDecoder } from '../string_decoder/string-decoder.ts';

export class ReadableSide extends Side {
  buffer: any[] = [];
  pipes: AnyStream[] = [];
  /** The destinations that must drain before more is read. */
  awaitDrain = new Set<AnyStream>();
  /** It has had several destinations since a single one last held it back. */
  multiAwaitDrain = false;
  /** Null until something consumes the stream. */
  flowing: boolean | null = null;
  paused: boolean | null = null;
  /** `_read` has been called, and has not pushed yet. */
  reading = false;
  readingMore = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  resumeScheduled = false;
  dataEmitted = false;
  endEmitted = false;
  /** False for a duplex stream that is not to be read. */
  readable = true;
  decoder: StringDecoder | null;

  constructor(options?: Options, prefix?: string) {
    super(options, prefix);
    this.decoder = options?.encoding ? new StringDecoder(options.encoding) : null;
  }

  get awaitDrainWriters(): unknown {
    return this.multiAwaitDrain ? this.awaitDrain : ([...this.awaitDrain][0] ?? null);
  }

  get pipesCount(): number {
    return this.pipes.length;
  }

  get encoding(): string | null {
    return this.decoder?.encoding ?? null;
  }
}

const sideOf = (stream: AnyStream): ReadableSide => stream._readableState;

export function Readable(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof Readable)) return Reflect.construct(Readable, [options]);
  const stream: AnyStream = this;
  stream._readableState = new ReadableSide(options);
  begin(stream, options, ['read'], () => startReading(stream));
}

export function startReading(stream: AnyStream): void {
  if (sideOf(stream).needReadable) readAhead(stream);
}

export const CHUNK = 'of type string or an instance of Buffer, TypedArray, or DataView';
export const asBuffer = (view: ArrayBufferView) =>
  Buffer.isBuffer(view) ? view : Buffer.from(view.buffer, view.byteOffset, view.byteLength);

function add(stream: AnyStream, chunk: any, encoding: string | undefined, end: 'push' | 'unshift'): boolean {
  const side = sideOf(stream);
  const refuse = (error: Error) => (fail(stream, error), false);
  if (chunk === null) {
    side.reading = false;
    reachEnd(stream);
    return false;
  }
  let isDecoded = side.objectMode;
  if (!side.objectMode && typeof chunk === 'string') {
    isDecoded = (encoding ||= side.defaultEncoding) === side.encoding;
    if (!isDecoded) chunk = Buffer.from(chunk, encoding);
  } else if (!side.objectMode && chunk !== undefined) {
    if (!ArrayBuffer.isView(chunk)) return refuse(invalidType('chunk', CHUNK, chunk));
    chunk = asBuffer(chunk);
  }
  if (end === 'push' && (side.objectMode || chunk?.length)) {
    if (side.ended) return refuse(coded(Error, 'ERR_STREAM_PUSH_AFTER_EOF', 'stream.push() after EOF'));
    if (side.destroyed || side.errored) return false;
    if (side.decoder && (side.objectMode ? !encoding : !isDecoded)) chunk = side.decoder.write(chunk);
  } else if (side.objectMode || chunk?.length) {
    if (side.endEmitted)
      return refuse(coded(Error, 'ERR_STREAM_UNSHIFT_AFTER_END_EVENT', 'stream.unshift() after end event'));
    if (side.destroyed || side.errored) return false;
    if (side.decoder && !isDecoded) chunk = chunk.toString(side.encoding);
  }
  if (end === 'push') side.reading = false;
  if (side.objectMode || chunk?.length) deliver(stream, chunk, end);
  else if (end === 'push') readAhead(stream);
  return !side.ended && (side.length < side.highWaterMark || side.length === 0);
}

function emitData(stream: AnyStream, chunk: unknown): void {
  sideOf(stream).dataEmitted = true;
  stream.emit('data', chunk);
}

function deliver(stream: AnyStream, chunk: any, end: 'push' | 'unshift'): void {
  const side = sideOf(stream);
  if (side.flowing && side.length === 0 && !side.sync && stream.listenerCount('data') > 0) {
    side.awaitDrain.clear();
    emitData(stream, chunk);
  } else {
    side.length += side.objectMode ? 1 : chunk.length;
    side.buffer[end](chunk);
    if (side.needReadable) announceSoon(stream);
  }
  readAhead(stream);
}

function reachEnd(stream: AnyStream): void {
  const side = sideOf(stream);
  if (side.ended) return;
  const rest = side.decoder?.end();
  if (rest) {
    side.buffer.push(rest);
    side.length += side.objectMode ? 1 : rest.length;
  }
  side.ended = true;
  if (side.sync) return announceSoon(stream);
  [side.needReadable, side.emittedReadable] = [false, true];
  announce(stream);
}

function announceSoon(stream: AnyStream): void {
  const side = sideOf(stream);
  side.needReadable = false;
  if (!side.emittedReadable) tick(announce, stream);
  side.emittedReadable = true;
}

function announce(stream: AnyStream): void {
  const side = sideOf(stream);
  if (!side.destroyed && !side.errored && (side.length > 0 || side.ended)) {
    stream.emit('readable');
    side.emittedReadable = false;
  }
  side.needReadable ||= !side.flowing && !side.ended && side.length <= side.highWaterMark;
  flow(stream);
}

export function flow(stream: AnyStream): void {
  while (sideOf(stream).flowing && stream.read() !== null);
}

/** Fills the buffer in a later tick. */
function readAhead(stream: AnyStream): void {
  const side = sideOf(stream);
  if (side.readingMore || !side.constructed || (side.reading && !isOld())) return;
  side.readingMore = true;
  tick(() => {
    const hasRoom = () => side.length < side.highWaterMark || (side.flowing && side.length === 0);
    for (let before = -1; !side.ended && !side.reading && hasRoom() && before !== side.length; stream.read(0)) {
      before = side.length;
    }
    side.readingMore = false;
  });
}

/** How much a read of `size` would give. NaN asks for whatever is there. */
function available(side: ReadableSide, size: number): number {
  if (size <= 0 || side.length === 0) return 0;
  if (side.objectMode) return 1;
  if (Number.isNaN(size)) {
    const joins = !side.flowing && side.buffer.length > 1 && (side.decoder || isOld());
    return joins ? side.length : side.buffer[0].length;
  }
  return size <= side.length ? size : side.ended ? side.length : 0;
}

function take(side: ReadableSide, size: number): any {
  side.length -= size;
  if (side.objectMode || side.buffer[0].length === size) return side.buffer.shift();
  const parts = [];
  for (let left = size; left > 0; left -= parts.at(-1).length) {
    const first = side.buffer.shift();
    parts.push(first.slice(0, left));
    if (first.length > left) side.buffer.unshift(first.slice(left));
  }
  return side.decoder ? parts.join('') : Buffer.concat(parts);
}

function endSoon(stream: AnyStream): void {
  const [side, other] = [sideOf(stream), stream._writableState];
  if (side.endEmitted) return;
  tick(() => {
    if (side.errored || side.closeEmitted || side.endEmitted || side.length > 0) return;
    side.endEmitted = true;
    stream.emit('end');
    if (stream.writable && stream.allowHalfOpen === false) tick(() => stream.writable && stream.end());
    else if (side.autoDestroy && (!other || (other.autoDestroy && (other.finished || other.writable === false))))
      stream.destroy();
  });
}

function read(this: AnyStream, wanted?: unknown): any {
  const [side, size] = [sideOf(this), parseInt(wanted as string)];
  if (size > Math.max(side.highWaterMark, 2 ** 30)) throw outOfRange('size', '<= 1GiB', size);
  if (size > side.highWaterMark) side.highWaterMark = 2 ** Math.ceil(Math.log2(size));
  if (size !== 0) side.emittedReadable = false;
  if (size === 0 && side.needReadable && (side.length >= Math.max(side.highWaterMark, 1) || side.ended)) {
    if (side.length === 0) endSoon(this);
    else announceSoon(this);
    return null;
  }
  let count = available(side, size);
  if (count === 0 && side.ended) {
    if (side.length === 0) endSoon(this);
    return null;
  }
  const isIdle = !side.ended && !side.reading && !side.destroyed && !side.errored && side.constructed;
  if (isIdle && (side.needReadable || side.length === 0 || side.length - count < side.highWaterMark)) {
    side.reading = side.sync = true;
    side.needReadable ||= side.length === 0;
    try {
      this._read(side.highWaterMark);
    } catch (error) {
      fail(this, error);
    }
    side.sync = false;
    if (!side.reading) count = available(side, size);
  }
  const chunk = count > 0 ? take(side, count) : null;
  if (chunk === null) side.needReadable ||= side.length <= side.highWaterMark;
  else side.awaitDrain.clear();
  if (side.length === 0) {
    side.needReadable ||= !side.ended;
    if (side.ended && size !== count) endSoon(this);
  }
  if (chunk !== null && !side.errorEmitted && !side.closeEmitted) emitData(this, chunk);
  return chunk;
}

function on(this: AnyStream, name: string, listener: Callback): AnyStream {
  const side = sideOf(this);
  Stream.prototype.on.call(this, name, listener);
  if (name === 'data') {
    side.readableListening ||= this.listenerCount('readable') > 0;
    if (side.flowing !== false) this.resume();
  } else if (name === 'readable' && !side.endEmitted && !side.readableListening) {
    side.readableListening = side.needReadable = true;
    side.flowing = side.emittedReadable = false;
    if (side.length > 0) announceSoon(this);
    else if (!side.reading) tick(() => this.read(0));
  }
  return this;
}

/** A `readable` listener holds the flow back, so the mode may change when one has gone. */
function reconsiderMode(stream: AnyStream): void {
  const side = sideOf(stream);
  side.readableListening = stream.listenerCount('readable') > 0;
  if (side.resumeScheduled && side.paused === false) side.flowing = true;
  else if (stream.listenerCount('data') > 0) stream.resume();
  else if (!side.readableListening) side.flowing = null;
}

function removeListener(this: AnyStream, name: string, listener: Callback): AnyStream {
  Stream.prototype.removeListener.call(this, name, listener);
  if (name === 'readable') tick(reconsiderMode, this);
  return this;
}

export const readableMembers: ThisType<AnyStream> & Options = {
  read,
  on,
  addListener: on,
  removeListener,
  off: removeListener,
  removeAllListeners(...names: unknown[]) {
    Stream.prototype.removeAllListeners.apply(this, names);
    if (names[0] === 'readable' || names[0] === undefined) tick(reconsiderMode, this);
    return this;
  },
  _read() {
    throw notImplemented('_read');
  },
  push(chunk: unknown, encoding?: string) {
    return add(this, chunk, encoding, 'push');
  },
  unshift(chunk: unknown, encoding?: string) {
    return add(this, chunk, encoding, 'unshift');
  },
  setEncoding(encoding?: string) {
    const [side, decoder] = [sideOf(this), new StringDecoder(encoding)];
    const text = side.buffer.map(chunk => decoder.write(chunk)).join('');
    Object.assign(side, { decoder, buffer: text ? [text] : [], length: text.length });
    return this;
  },
  resume() {
    const side = sideOf(this);
    if (side.destroyed && !isOld()) return this;
    if (!side.flowing) {
      side.flowing = !side.readableListening;
      if (!side.resumeScheduled) tick(resumeNow, this);
      side.resumeScheduled = true;
    }
    side.paused = false;
    return this;
  },
  pause() {
    const side = sideOf(this);
    if (side.destroyed && !isOld()) return this;
    if (side.flowing !== false) {
      side.flowing = false;
      this.emit('pause');
    }
    side.paused = true;
    return this;
  },
  isPaused() {
    return sideOf(this).paused === true || sideOf(this).flowing === false;
  },
  get readable() {
    const side = sideOf(this);
    return Boolean(side?.readable) && !side.destroyed && !side.errorEmitted && !side.endEmitted;
  },
  set readable(value: boolean) {
    if (sideOf(this)) sideOf(this).readable = Boolean(value);
  },
  get readableAborted() {
    const side = sideOf(this);
    return side.readable && Boolean(side.destroyed || side.errored) && !side.endEmitted;
  },
};

function resumeNow(stream: AnyStream): void {
  const side = sideOf(stream);
  if (!side.reading) stream.read(0);
  side.resumeScheduled = false;
  stream.emit('resume');
  flow(stream);
  if (side.flowing && !side.reading) stream.read(0);
}

/** Gives a class a getter for each of these fields of a side. */
export function expose(holder: Function, side: string, fields: Record<string, string>): void {
  for (const [name, field] of Object.entries(fields)) {
    Object.defineProperty(holder.prototype, name, {
      configurable: true,
      get() {
        return this[side]?.[field];
      },
    });
  }
}

inherit(Readable, Stream, lifeMembers);
inherit(Readable, Stream, readableMembers);
expose(Readable, '_readableState', {
  readableBuffer: 'buffer',
  readableDidRead: 'dataEmitted',
  readableEncoding: 'encoding',
  readableEnded: 'endEmitted',
  readableFlowing: 'flowing',
  readableHighWaterMark: 'highWaterMark',
  readableLength: 'length',
  readableObjectMode: 'objectMode',
});
