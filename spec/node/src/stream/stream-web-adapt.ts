// Between Node's streams and the Web's: `toWeb` and `fromWeb`. The Web's start only when one of these is called.
// https://nodejs.org/api/stream.html#streamreadablefromwebreadablestream-options

import { AbortError } from '../internal/abort.ts';
import { coded, invalidType } from '../internal/errors.ts';
import { type Callback, brand, isNode20, webStreams } from '../internal/natives.ts';
import { Duplex } from './stream-duplex.ts';
import { PREMATURE, finished } from './stream-finished.ts';
import { isDestroyed, isReadable, isWritable } from './stream-kinds.ts';
import { type AnyStream, type Options, abandon, tick } from './stream-life.ts';
import { Readable } from './stream-readable.ts';
import { Writable } from './stream-writable.ts';

const isOld = () => isNode20('streams');
const nothing = () => {};
/** Node wraps each promise, and the result. */
const all = (promises: Promise<unknown>[]) => Promise.all(promises.map(it => it.then())).then();
const encoder = new TextEncoder();

/** Calls back once, with a premature close as an abort. Later errors are of no interest. */
function whenOver(stream: AnyStream, options: Options, callback: (error?: unknown) => void): void {
  const stop = finished(stream, options, (error: any) => {
    stop();
    stream.on('error', nothing);
    callback(error?.code === PREMATURE ? Object.assign(new AbortError(), { cause: error }) : error);
  });
}

export function readableToWeb(stream: AnyStream, options: Options = {}): ReadableStream {
  if (typeof stream?._readableState !== 'object')
    throw invalidType('streamReadable', 'an instance of stream.Readable', stream);
  const { ReadableStream } = webStreams();
  const type = options.type === 'bytes' && !isOld() ? 'bytes' : undefined;
  if (!isReadable(stream) && isOld()) {
    const closed = new ReadableStream();
    closed.cancel();
    return closed;
  }
  const { readableObjectMode: hasObjects, readableHighWaterMark: highWaterMark } = stream;
  const size = hasObjects || type ? undefined : (chunk: Uint8Array) => chunk.byteLength;
  let controller: ReadableByteStreamController;
  let isCancelled = false;
  const source = {
    type,
    start: (given: ReadableByteStreamController) => void (controller = given),
    pull: () => void stream.resume(),
    cancel: (reason: unknown) => ((isCancelled = true), abandon(stream, reason)),
  };
  const web = new ReadableStream(source, (!type && options.strategy) || { highWaterMark, size });
  stream.pause();
  whenOver(stream, isOld() ? {} : { writable: false }, error => {
    if (isCancelled) return;
    if (error) return controller.error(error);
    controller.close();
    controller.byobRequest?.respond(0);
  });
  stream.on('data', (chunk: any) => {
    if (isCancelled && !isOld()) return;
    controller.enqueue(brand(chunk) === 'Uint8Array' && !hasObjects ? new Uint8Array(chunk) : chunk);
    if (controller.desiredSize! <= 0) stream.pause();
  });
  return web;
}

export function writableToWeb(stream: AnyStream): WritableStream {
  if (typeof stream?.write !== 'function' || typeof stream.on !== 'function')
    throw invalidType('streamWritable', 'an instance of stream.Writable', stream);
  const { WritableStream } = webStreams();
  if (isDestroyed(stream) || !isWritable(stream)) {
    const closed = new WritableStream();
    closed.close();
    return closed;
  }
  let controller: WritableStreamDefaultController;
  let [draining, closing]: (PromiseWithResolvers<void> | undefined)[] = [];
  whenOver(stream, {}, error => {
    if (!error && closing) return closing.resolve();
    if (error) for (const waiter of [draining, closing]) waiter?.reject(error);
    controller.error(error ?? new AbortError());
  });
  stream.on('drain', () => draining?.resolve());
  const sink = {
    start: (given: WritableStreamDefaultController) => void (controller = given),
    write(chunk: unknown) {
      if (!stream.writableNeedDrain && stream.write(chunk)) return undefined;
      draining = Promise.withResolvers();
      if (!stream.writableNeedDrain && !isOld()) draining.resolve();
      return draining.promise
        .then()
        .finally(() => (draining = undefined))
        .then();
    },
    abort: (reason: unknown) => abandon(stream, reason),
    close() {
      if (stream.writableEnded) return Promise.resolve();
      closing = Promise.withResolvers();
      stream.end();
      return closing.promise;
    },
  };
  const size = stream.writableObjectMode || isOld() ? undefined : (it: any) => it?.byteLength ?? it?.length ?? 1;
  return new WritableStream(sink, { highWaterMark: stream.writableHighWaterMark, size });
}

export function duplexToWeb(stream: AnyStream, options: Options = {}): ReadableWritablePair {
  if (typeof stream?._readableState !== 'object' || typeof stream._writableState !== 'object')
    throw invalidType('duplex', 'an instance of stream.Duplex', stream);
  return { writable: writableToWeb(stream), readable: readableToWeb(stream, { type: options.readableType }) };
}

/** One side of a stream of Node's that stands for one of the Web's. */
interface Side {
  methods: Options;
  /** Whether the Web's is over. */
  isOver: boolean;
  watch(stream: AnyStream): void;
  stop(error: unknown): Promise<unknown>;
}

function readingSide(web: ReadableStream): Side {
  if (brand(web) !== 'ReadableStream') throw invalidType('readableStream', 'an instance of ReadableStream', web);
  const reader = web.getReader();
  function read(this: AnyStream) {
    const fail = (error: unknown) => abandon(this, error);
    if (isOld()) return void reader.read().then(({ done, value }) => this.push(done ? null : value), fail);
    const chunk = (chunk: unknown) => queueMicrotask(() => this.push(chunk));
    webStreams()
      .inner(reader)
      .read({ chunk, close: () => this.push(null), error: fail });
  }
  const side: Side = {
    methods: { read },
    isOver: false,
    watch: stream =>
      void webStreams()
        .inner(reader)
        .closed.promise.then(
          () => (side.isOver = true),
          (error: unknown) => ((side.isOver = true), abandon(stream, error)),
        ),
    stop: error => reader.cancel(error),
  };
  return side;
}

function writingSide(web: WritableStream, { decodeStrings = true, objectMode }: Options, closes: boolean): Side {
  if (brand(web) !== 'WritableStream') throw invalidType('writableStream', 'an instance of WritableStream', web);
  const writer = web.getWriter();
  /** Node 20 waits for room first, and Node 26 needs no promise. */
  function writeAll(chunks: unknown[], callback: Callback, isBatch: boolean) {
    if (isOld()) {
      const write = () => (isBatch ? all(chunks.map(it => writer.write(it))) : writer.write(chunks[0]));
      return void writer.ready.then(() => void write().then(() => callback(), callback), callback);
    }
    let [left, failure]: [number, unknown] = [chunks.length, undefined];
    const ended = (error?: unknown) => {
      failure ??= error;
      if (--left > 0) return;
      if (failure === undefined) callback();
      else queueMicrotask(() => callback(failure));
    };
    for (const chunk of chunks) webStreams().inner(writer).submit(chunk, { resolve: ended, reject: ended });
  }
  const bytesOf = (chunk: unknown) =>
    typeof chunk === 'string' && decodeStrings && !objectMode ? encoder.encode(chunk) : chunk;
  const side: Side = {
    methods: {
      write: (chunk: unknown, _: string, callback: Callback) => writeAll([bytesOf(chunk)], callback, false),
      writev: (writes: { chunk: unknown }[], callback: Callback) =>
        writeAll(
          writes.map(it => it.chunk),
          callback,
          true,
        ),
      final: (callback: Callback) => void (side.isOver || writer.close().then(callback, callback)),
    },
    isOver: false,
    watch(stream) {
      const over = (error: unknown) => ((side.isOver = true), error && abandon(stream, error));
      writer.closed.then(() => over(!stream.writableEnded && coded(Error, PREMATURE, 'Premature close')), over);
    },
    stop: error => (error == null && closes ? writer.close() : writer.abort(error)),
  };
  return side;
}

function ofSides(Class: (options: Options) => AnyStream, sides: Side[], options: Options): AnyStream {
  function destroy(error: unknown, callback: Callback) {
    function done() {
      try {
        callback(error);
      } catch (thrown) {
        tick(() => {
          throw thrown;
        });
      }
    }
    const stops = sides.filter(side => !side.isOver).map(side => side.stop(error));
    if (stops.length === 0) done();
    else (sides.length > 1 ? all(stops) : stops[0]).then(done, done);
  }
  const { highWaterMark, encoding, objectMode, decodeStrings, signal, allowHalfOpen = false } = options;
  const chosen = { highWaterMark, encoding, objectMode, decodeStrings, signal, allowHalfOpen, destroy };
  const stream = Class(Object.assign(chosen, ...sides.map(side => side.methods)));
  for (const side of sides) side.watch(stream);
  return stream;
}

export const readableFromWeb = (web: ReadableStream, options: Options = {}) =>
  ofSides(Readable, [readingSide(web)], options);

export const writableFromWeb = (web: WritableStream, options: Options = {}) =>
  ofSides(Writable, [writingSide(web, options, true)], options);

export const duplexFromWeb = (pair: ReadableWritablePair, options: Options = {}) =>
  ofSides(Duplex, [writingSide(pair?.writable, options, false), readingSide(pair.readable)], options);
