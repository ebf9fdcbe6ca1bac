// The writable side of a stream. https://nodejs.org/api/stream.html#writable-streams

import { Buffer } from '../buffer/buffer.ts';
import { codec } from '../buffer/encodings.ts';
import { coded, invalidType } from '../internal/errors.ts';
import type { Callback } from '../internal/natives.ts';
import { isError } from '../internal/realm.ts';
import { type AnyStream, type Options, Side, Stream, begin, calledTwice, fail, inherit } from './stream-life.ts';
import { lifeMembers, mixIn, noteError, notImplemented, tick, wasDestroyed } from './stream-life.ts';
import { CHUNK, asBuffer, expose } from './stream-readable.ts';

interface Write {
  chunk: any;
  encoding?: string;
  callback: Callback;
}

const ignore = () => {};

export class WritableSide extends Side {
  buffered: Write[] = [];
  /** The write that `_write` or `_writev` is busy with. */
  current?: { size: number; callback: Callback };
  /** Writes that have ended at once with one callback, and share a tick. */
  batch?: { count: number; callback: Callback };
  /** The callbacks of `end`. */
  whenFinished: Callback[] = [];
  /** How many callbacks are still to be made. */
  pendingcb = 0;
  corked = 0;
  isFlushing = false;
  /** A tick is queued for a write that has ended at once. */
  isConfirming = false;
  needDrain = false;
  ending = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  /** False for a duplex stream that is not to be written. */
  writable: boolean | undefined = undefined;
  decodeStrings: boolean;

  constructor(options?: Options, prefix?: string) {
    super(options, prefix);
    this.decodeStrings = options?.decodeStrings !== false;
  }

  get writing(): boolean {
    return this.current !== undefined;
  }

  get writelen(): number {
    return this.current?.size ?? 0;
  }

  get bufferProcessing(): boolean {
    return this.isFlushing;
  }

  get bufferedRequestCount(): number {
    return this.buffered.length;
  }

  getBuffer(): Write[] {
    return [...this.buffered];
  }
}

const sideOf = (stream: AnyStream): WritableSide => stream._writableState;
const sizeOf = (side: WritableSide, chunk: any): number => (side.objectMode ? 1 : chunk.length);

export const WRITING = ['write', 'writev', 'final'];

export function Writable(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof Writable)) return Reflect.construct(Writable, [options]);
  const stream: AnyStream = this;
  stream._writableState = new WritableSide(options);
  begin(stream, options, WRITING, () => startWriting(stream));
}

export function startWriting(stream: AnyStream): void {
  if (!sideOf(stream).current) flush(stream);
  if (sideOf(stream).ending) finishIfDone(stream, false);
}

/** Returns whether there is room for more, or the error that refuses the chunk. */
function accept(stream: AnyStream, chunk: any, encoding?: string, given?: unknown): boolean | Error {
  const [side, callback] = [sideOf(stream), typeof given === 'function' ? (given as Callback) : ignore];
  if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  if (!side.objectMode) {
    if ((encoding ||= side.defaultEncoding) !== 'buffer') codec(encoding);
    if (ArrayBuffer.isView(chunk)) [chunk, encoding] = [asBuffer(chunk), 'buffer'];
    else if (typeof chunk !== 'string') throw invalidType('chunk', CHUNK, chunk);
    else if (side.decodeStrings) [chunk, encoding] = [Buffer.from(chunk, encoding), 'buffer'];
  }
  if (side.ending || side.destroyed) {
    const error = side.ending ? coded(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end') : wasDestroyed('write');
    tick(callback, error);
    fail(stream, error, true);
    return error;
  }
  side.pendingcb++;
  side.length += sizeOf(side, chunk);
  if (side.current || side.corked || side.errored || !side.constructed)
    side.buffered.push({ chunk, encoding, callback });
  else perform(stream, sizeOf(side, chunk), callback, done => stream._write(chunk, encoding, done));
  const hasRoom = side.length < side.highWaterMark || side.length === 0;
  side.needDrain ||= !hasRoom;
  return hasRoom && !side.errored && !side.destroyed;
}

function perform(stream: AnyStream, size: number, callback: Callback, start: (done: Callback) => void): void {
  const side = sideOf(stream);
  [side.current, side.sync] = [{ size, callback }, true];
  if (side.destroyed) written(stream, wasDestroyed('write'));
  else start(error => written(stream, error));
  side.sync = false;
}

function written(stream: AnyStream, error: unknown): void {
  const side = sideOf(stream);
  if (!side.current) return fail(stream, calledTwice());
  const [{ size, callback }, isSync] = [side.current, side.sync];
  [side.current, side.length] = [undefined, side.length - size];
  if (error) {
    noteError(stream, error);
    const report = () => {
      side.pendingcb--;
      callback(error);
      dropBuffered(side);
      fail(stream, error);
    };
    return isSync ? tick(report) : report();
  }
  flush(stream);
  if (!isSync) return confirm(stream, 1, callback);
  // Where no callback waits, Node takes a tick for a `drain`, and always in object mode.
  const wantsTick = !side.isConfirming && ((side.needDrain && side.length === 0) || side.objectMode);
  if (callback !== ignore && side.batch?.callback === callback) {
    side.batch.count++;
  } else if (callback !== ignore || wantsTick) {
    const batch = (side.batch = { count: 1, callback });
    side.isConfirming = true;
    tick(() => {
      side.batch = undefined;
      confirm(stream, batch.count, callback);
    });
  } else {
    side.pendingcb--;
    if (side.ending) finishIfDone(stream, true);
  }
}

function confirm(stream: AnyStream, count: number, callback: Callback): void {
  const side = sideOf(stream);
  side.isConfirming = false;
  if (side.needDrain && side.length === 0 && !side.ending && !side.destroyed) {
    side.needDrain = false;
    stream.emit('drain');
  }
  for (let left = count; left > 0; left--) {
    side.pendingcb--;
    callback(null);
  }
  if (side.destroyed) dropBuffered(side);
  if (side.ending) finishIfDone(stream, true);
}

function dropBuffered(side: WritableSide): void {
  if (side.current) return;
  for (const { chunk, callback } of side.buffered.splice(0)) {
    side.length -= sizeOf(side, chunk);
    callback(side.errored ?? wasDestroyed('write'));
  }
  for (const callback of side.whenFinished.splice(0)) callback(side.errored ?? wasDestroyed('end'));
}

function flush(stream: AnyStream): void {
  const side = sideOf(stream);
  if (side.corked || side.isFlushing || side.destroyed || !side.constructed) return;
  side.isFlushing = true;
  if (side.buffered.length > 1 && stream._writev) {
    const writes = side.buffered.splice(0);
    side.pendingcb -= writes.length - 1;
    const tellAll = (error: unknown) => writes.forEach(({ callback }) => callback(error));
    const callback = writes.every(write => write.callback === ignore) ? ignore : tellAll;
    perform(stream, side.length, callback, done => stream._writev([...writes], done));
  } else {
    while (side.buffered.length > 0 && !side.current) {
      const { chunk, encoding, callback } = side.buffered.shift()!;
      perform(stream, sizeOf(side, chunk), callback, done => stream._write(chunk, encoding, done));
    }
  }
  side.isFlushing = false;
}

function mayFinish(side: WritableSide): boolean {
  const isSound = side.constructed && !side.destroyed && !side.errored && !side.errorEmitted && !side.closeEmitted;
  const isEmpty = !side.current && !side.isFlushing && side.length === 0 && side.buffered.length === 0;
  return side.ending && isSound && isEmpty && !side.finished;
}

function callFinal(stream: AnyStream): void {
  const side = sideOf(stream);
  function done(error: unknown) {
    if (side.prefinished) return fail(stream, error ?? calledTwice());
    side.pendingcb--;
    if (error) {
      for (const callback of side.whenFinished.splice(0)) callback(error);
      fail(stream, error, side.sync);
    } else if (mayFinish(side)) {
      side.prefinished = true;
      stream.emit('prefinish');
      side.pendingcb++;
      tick(finish, stream);
    }
  }
  side.finalCalled = side.sync = true;
  side.pendingcb++;
  try {
    stream._final(done);
  } catch (error) {
    done(error);
  }
  side.sync = false;
}

function finishIfDone(stream: AnyStream, isSync: boolean): void {
  const side = sideOf(stream);
  if (!mayFinish(side)) return;
  if (!side.prefinished && !side.finalCalled && typeof stream._final === 'function') {
    callFinal(stream);
  } else if (!side.prefinished && !side.finalCalled) {
    side.prefinished = true;
    stream.emit('prefinish');
  }
  if (side.pendingcb > 0) return;
  side.pendingcb++;
  const proceed = () => (mayFinish(side) ? finish(stream) : side.pendingcb--);
  if (isSync) tick(proceed);
  else proceed();
}

function finish(stream: AnyStream): void {
  const [side, other] = [sideOf(stream), stream._readableState];
  side.pendingcb--;
  side.finished = true;
  for (const callback of side.whenFinished.splice(0)) callback(null);
  stream.emit('finish');
  if (side.autoDestroy && (!other || (other.autoDestroy && (other.endEmitted || !other.readable)))) stream.destroy();
}

const writableMembers: ThisType<AnyStream> & Options = {
  write(chunk: unknown, encoding?: any, callback?: unknown) {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    return accept(this, chunk, encoding, callback) === true;
  },
  _write(chunk: unknown, encoding: string, callback: Callback) {
    if (!this._writev) throw notImplemented('_write');
    this._writev([{ chunk, encoding }], callback);
  },
  _writev: null,
  end(...values: any[]) {
    const side = sideOf(this);
    const place = values.findIndex(value => typeof value === 'function');
    const [callback] = place < 0 ? [] : values.splice(place);
    const accepted = values[0] != null && accept(this, values[0], values[1]);
    let error = isError(accepted) ? accepted : undefined;
    if (side.corked) {
      side.corked = 1;
      this.uncork();
    }
    if (!error && !side.ending && !side.errored) {
      side.ending = true;
      finishIfDone(this, true);
      side.ended = true;
    } else if (!error && side.finished) {
      error = coded(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished');
    } else if (!error && side.destroyed) {
      error = wasDestroyed('end');
    }
    if (callback && (error || side.errored || side.finished)) tick(callback, error ?? side.errored);
    else if (callback) side.whenFinished.push(callback);
    return this;
  },
  cork() {
    sideOf(this).corked++;
  },
  uncork() {
    const side = sideOf(this);
    if (side.corked === 0) return;
    side.corked--;
    if (!side.current) flush(this);
  },
  setDefaultEncoding(encoding: string) {
    codec(encoding);
    sideOf(this).defaultEncoding = encoding.toLowerCase();
    return this;
  },
  destroy(error?: unknown, callback?: Callback) {
    const side = sideOf(this);
    if (!side.destroyed && side.buffered.length + side.whenFinished.length > 0) tick(dropBuffered, side);
    return lifeMembers.destroy.call(this, error, callback);
  },
  get writable() {
    const side = sideOf(this);
    return Boolean(side) && side.writable !== false && !(side.destroyed || side.errored || side.ending || side.ended);
  },
  set writable(value: boolean) {
    if (sideOf(this)) sideOf(this).writable = Boolean(value);
  },
  get writableBuffer() {
    return sideOf(this)?.getBuffer();
  },
  get writableNeedDrain() {
    const side = sideOf(this);
    return side.needDrain && !side.destroyed && !side.ending;
  },
  get writableAborted() {
    const side = sideOf(this);
    return side.writable !== false && Boolean(side.destroyed || side.errored) && !side.finished;
  },
};

export function makeWritable(holder: Function): void {
  mixIn(holder, writableMembers);
  expose(holder, '_writableState', {
    writableCorked: 'corked',
    writableEnded: 'ending',
    writableFinished: 'finished',
    writableHighWaterMark: 'highWaterMark',
    writableLength: 'length',
    writableObjectMode: 'objectMode',
  });
}

inherit(Writable, Stream, lifeMembers);
makeWritable(Writable);
// A duplex stream inherits from `Readable` alone.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(this: Function, value: AnyStream) {
    return (
      Object.prototype.isPrototypeOf.call(this.prototype, value) ||
      (this === Writable && value?._writableState instanceof WritableSide)
    );
  },
});
