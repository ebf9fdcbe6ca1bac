// `node:stream` and `node:stream/promises`. https://nodejs.org/api/stream.html

import { requireInteger, requireType } from '../internal/errors.ts';
import { type Callback, hide, lacks } from '../internal/natives.ts';
import { duplexOf, duplexPair } from './stream-adapt.ts';
import { compose } from './stream-compose.ts';
import { Duplex, PassThrough, Transform } from './stream-duplex.ts';
import { finished, whenFinished } from './stream-finished.ts';
import { isIterable, wrapped } from './stream-iterate.ts';
import {
  isDestroyed,
  isDisturbed,
  isErrored,
  isReadable,
  isStream,
  isWebPair,
  isWebSide,
  isWritable,
} from './stream-kinds.ts';
import { type AnyStream, type Options, Stream, abandon, addAbortSignal, chosenMarks } from './stream-life.ts';
import { defaultMark, fail, listenFirst } from './stream-life.ts';
import { runPipeline } from './stream-pipeline.ts';
import { Readable, ReadableSide, asBuffer } from './stream-readable.ts';
import * as web from './stream-web-adapt.ts';
import { Writable, WritableSide } from './stream-writable.ts';
import { promisified } from '../timers/timers.ts';
import { types } from '../util/types.ts';

function pipeline(...stages: any[]): AnyStream {
  const callback: Callback = stages.pop();
  requireType(callback, 'function', 'streams[stream.length - 1]');
  return runPipeline(stages, callback);
}

/** That of a stream which is no `Readable`, and only emits `data` and `end`. */
Stream.prototype.pipe = function (this: AnyStream, target: AnyStream, options?: Options) {
  let hasEnded = false;
  const once = (work: Callback) => () => hasEnded || ((hasEnded = true), work());
  function onError(this: AnyStream, error: unknown) {
    stop();
    if (this.listenerCount?.('error') === 0) this.emit('error', error);
  }
  const stop = () => listeners.forEach(([emitter, name, listener]) => emitter.removeListener(name, listener));
  const listeners: [AnyStream, string, Callback][] = [
    [this, 'data', chunk => target.writable && target.write(chunk) === false && this.pause?.()],
    [target, 'drain', () => this.readable && this.resume?.()],
    [this, 'end', once(() => options?.end === false || target.end())],
    [this, 'close', once(() => options?.end === false || target.destroy?.())],
    [this, 'end', stop],
    [this, 'close', stop],
    [target, 'close', stop],
    [this, 'error', onError],
    [target, 'error', onError],
  ];
  for (const [emitter, name, listener] of listeners)
    if (name === 'error') listenFirst(emitter, name, listener);
    else emitter.on(name, listener);
  target.emit('pipe', this);
  return target;
};

/** Reads from such a stream, and takes on its other methods. */
Readable.prototype.wrap = function (this: AnyStream, source: AnyStream) {
  let isPaused = false;
  const listeners: Record<string, Callback> = {
    data: chunk => {
      if (this.push(chunk) || !source.pause) return;
      isPaused = true;
      source.pause();
    },
    end: () => this.push(null),
    error: error => fail(this, error),
    close: () => this.destroy(),
    destroy: () => this.destroy(),
  };
  for (const [name, listener] of Object.entries(listeners)) source.on(name, listener);
  this._read = () => {
    if (!isPaused || !source.resume) return;
    isPaused = false;
    source.resume();
  };
  for (const [name, member] of Object.entries(source))
    if (typeof member === 'function' && this[name] === undefined) this[name] = member.bind(source);
  return this;
};

export const promises = {
  pipeline: (...stages: any[]) =>
    new Promise((resolve, reject) => {
      const last = stages.at(-1);
      const isStage = isStream(last) || isIterable(last) || isWebSide(last) || isWebPair(last) || last?.write;
      const hasOptions = last && typeof last === 'object' && !isStage;
      const options = hasOptions ? stages.pop() : undefined;
      runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
    }),
  finished: whenFinished,
};
hide(pipeline, promisified, promises.pipeline);
hide(finished, promisified, promises.finished);

export const stream = Object.assign(Stream, {
  ...{ Stream, Readable, Writable, Duplex, Transform, PassThrough, pipeline, finished, addAbortSignal, promises },
  ...{ compose, duplexPair, isDestroyed, isDisturbed, isErrored, isReadable, isWritable, destroy: abandon },
  _isArrayBufferView: ArrayBuffer.isView,
  _isUint8Array: types.isUint8Array,
  _uint8ArrayToBuffer: asBuffer,
  getDefaultHighWaterMark: (objectMode?: boolean) => defaultMark(objectMode),
  setDefaultHighWaterMark(objectMode: boolean, mark: number) {
    requireInteger(mark, 'value', 0);
    chosenMarks[objectMode ? 'objects' : 'bytes'] = mark;
  },
});

hide(Duplex, 'from', (body: unknown) => duplexOf(body));
hide(Readable, 'wrap', wrapped);

lacks(ReadableSide.prototype, "a stream state's ", 'bufferIndex');
lacks(
  WritableSide.prototype,
  "a stream state's ",
  'onwrite bufferedIndex allBuffers allNoop writecb afterWriteTickInfo',
);
Object.assign(Readable, { fromWeb: web.readableFromWeb, toWeb: web.readableToWeb });
Object.assign(Writable, { fromWeb: web.writableFromWeb, toWeb: web.writableToWeb });
Object.assign(Duplex, { fromWeb: web.duplexFromWeb, toWeb: web.duplexToWeb });
lacks(Readable, 'Readable.', 'ReadableState _fromList');
lacks(Writable, 'Writable.', 'WritableState');
