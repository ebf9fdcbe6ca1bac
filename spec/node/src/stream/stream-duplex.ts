// Streams with both sides. https://nodejs.org/api/stream.html#duplex-and-transform-streams

import type { Callback } from '../internal/natives.ts';
import { type AnyStream, type Options, begin, inherit, notImplemented, tick } from './stream-life.ts';
import { Readable, ReadableSide, startReading } from './stream-readable.ts';
import { WRITING, WritableSide, makeWritable, startWriting } from './stream-writable.ts';

export function Duplex(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof Duplex)) return Reflect.construct(Duplex, [options]);
  const stream: AnyStream = this;
  const readable = (stream._readableState = new ReadableSide(options, 'readable'));
  const writable = (stream._writableState = new WritableSide(options, 'writable'));
  stream.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false) Object.assign(readable, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(writable, { writable: false, ending: true, ended: true, finished: true });
  begin(stream, options, ['read', ...WRITING], () => {
    startReading(stream);
    startWriting(stream);
  });
}
inherit(Duplex, Readable);
makeWritable(Duplex);

/** The callback of a write that waits until the readable side has room. */
const HELD = Symbol('kCallback');

export function Transform(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof Transform)) return Reflect.construct(Transform, [options]);
  const stream: AnyStream = this;
  // Without room on the readable side, nothing is buffered on the other either, unless that is asked for.
  if ((options?.highWaterMark ?? options?.readableHighWaterMark) === 0) {
    const writableHighWaterMark = options!.writableHighWaterMark || 0;
    options = { ...options, highWaterMark: null, readableHighWaterMark: 0, writableHighWaterMark };
  }
  Duplex.call(stream, options);
  stream._readableState.sync = false;
  for (const name of ['transform', 'flush'])
    if (typeof options?.[name] === 'function') stream[`_${name}`] = options[name];
  stream.on('prefinish', () => stream._final !== conclude && conclude.call(stream));
}

function conclude(this: AnyStream, callback?: Callback): void {
  const end = (error?: unknown, chunk?: unknown) => {
    if (error) return callback ? callback(error) : this.destroy(error);
    if (chunk != null) this.push(chunk);
    this.push(null);
    callback?.();
  };
  if (typeof this._flush === 'function' && !this.destroyed) this._flush(end);
  else end();
}

inherit(Transform, Duplex, {
  _final: conclude,
  _transform() {
    throw notImplemented('_transform');
  },
  _write(this: AnyStream, chunk: unknown, encoding: string, callback: Callback) {
    const [readable, before] = [this._readableState, this._readableState.length];
    this._transform(chunk, encoding, (error: unknown, result: unknown) => {
      if (error) return callback(error);
      if (result != null) this.push(result);
      if (readable.ended) tick(callback);
      else if (this._writableState.ended || readable.length === before || readable.length < readable.highWaterMark)
        callback();
      else this[HELD] = callback;
    });
  },
  _read(this: AnyStream) {
    const callback = this[HELD];
    this[HELD] = undefined;
    callback?.();
  },
});

export function PassThrough(this: AnyStream, options?: Options): AnyStream {
  if (!(this instanceof PassThrough)) return Reflect.construct(PassThrough, [options]);
  Transform.call(this, options);
}
inherit(PassThrough, Transform, { _transform: (chunk: unknown, _: string, done: Callback) => done(null, chunk) });
