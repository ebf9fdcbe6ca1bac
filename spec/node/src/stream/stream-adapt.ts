// Duplex streams that stand for something else: `Duplex.from` and `duplexPair`.
// https://nodejs.org/api/stream.html#streamduplexfromsrc

import { AbortError } from '../internal/abort.ts';
import { coded, invalidType, received } from '../internal/errors.ts';
import { type Callback, brand, refuse } from '../internal/natives.ts';
import { Duplex } from './stream-duplex.ts';
import { finished } from './stream-finished.ts';
import { from, isIterable } from './stream-iterate.ts';
import { hasInput, hasOutput, isDuplex, isReadable, isStream, isWritable, refuseWebStream } from './stream-kinds.ts';
import { type AnyStream, type Options, abandon, inherit, isOld, tick } from './stream-life.ts';

export function wrongResult(expected: string, name: string, value: unknown): Error {
  const message = `Expected ${expected} to be returned from the "${name}" function but got ${received(value)}.`;
  return coded(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
}

/** A callback that waits for an event, and is then called once. */
export class Held {
  callback?: Callback;

  release = (): void => {
    const { callback } = this;
    this.callback = undefined;
    callback?.();
  };
}

/** Has what is written to `outer` go to `inner`. Its end waits for `ending`. */
export function writeThrough(outer: AnyStream, inner: AnyStream, draining: Held, ending: Held): void {
  outer._write = (chunk: unknown, encoding: string, callback: Callback) => {
    if (inner.write(chunk, encoding)) callback();
    else draining.callback = callback;
  };
  outer._final = (callback: Callback) => {
    inner.end();
    ending.callback = callback;
  };
  inner.on('drain', draining.release);
}

/** Has `outer` give what it reads from `inner`. */
export function readThrough(outer: AnyStream, inner: AnyStream, reading: Held): void {
  inner.on('readable', reading.release).on('end', () => outer.push(null));
  outer._read = () => {
    for (let chunk = inner.read(); chunk !== null; chunk = inner.read()) if (!outer.push(chunk)) return;
    reading.callback = outer._read;
  };
}

function ofSides(output?: AnyStream, input?: AnyStream): AnyStream {
  if (output && typeof output.read !== 'function') refuse('`Duplex.from` with a stream that has no `read`');
  const [readable, writable] = [Boolean(isReadable(output)), Boolean(isWritable(input))];
  const [readableObjectMode, writableObjectMode] = [output?.readableObjectMode, input?.writableObjectMode];
  const both = Duplex({ readable, writable, readableObjectMode, writableObjectMode });
  const held = [new Held(), new Held(), new Held()];
  // Null once a side is done. Until then, `both` is destroyed only when that happens.
  let whenDone: Callback | null | undefined;
  function sideDone(error: unknown, victim: AnyStream) {
    const callback = whenDone;
    if (error) abandon(victim, error);
    whenDone = null;
    if (callback) callback(error);
    else if (error) both.destroy(error);
  }
  if (writable) {
    finished(input, (error: unknown) => sideDone(error, output));
    writeThrough(both, input, held[0], held[1]);
    input.on('finish', held[1].release);
  }
  if (readable) {
    finished(output, (error: unknown) => sideDone(error, error && isOld() ? output : input));
    readThrough(both, output, held[2]);
  }
  both._destroy = (error: unknown, callback: Callback) => {
    for (const each of held) each.callback = undefined;
    if (whenDone === null) return callback(error);
    whenDone = callback;
    error ||= new AbortError();
    for (const side of [input, output]) abandon(side, error);
  };
  return both;
}

/** The methods of a writable side, and what is written to it as a source for a function. */
function feed(): [Options, AsyncGenerator<unknown>, AbortSignal] {
  type Write = { chunk?: unknown; isEnd?: boolean; callback: Callback };
  const controller = new AbortController();
  let next = Promise.withResolvers<Write>();
  let isAwaited = true;
  function give(write: Write) {
    isAwaited = false;
    next.resolve(write);
  }
  async function* chunks() {
    for (;;) {
      const { chunk, isEnd, callback } = await next.promise;
      tick(callback);
      if (isEnd) return;
      if (controller.signal.aborted) throw new AbortError(controller.signal);
      [next, isAwaited] = [Promise.withResolvers(), true];
      yield chunk;
    }
  }
  const methods = {
    write: (chunk: unknown, _: string, callback: Callback) => give({ chunk, callback }),
    final: (callback: Callback) => give({ isEnd: true, callback }),
    destroy(error: unknown, callback: Callback) {
      controller.abort(isOld() ? undefined : error);
      if (isAwaited && !isOld()) give({ isEnd: true, callback() {} });
      callback(error);
    },
  };
  return [methods, chunks(), controller.signal];
}

function ofFunction(body: Callback, name: string): AnyStream {
  const [methods, chunks, signal] = feed();
  const result = body(chunks, { signal });
  if (isDuplex(result)) return result;
  if (isIterable(result)) return from(result, methods, Duplex);
  if (typeof result?.then !== 'function') throw wrongResult('Iterable, AsyncIterable or AsyncFunction', name, result);
  let isEnding = false;
  const consumed = result.then(
    (value: unknown) => {
      if (value != null) throw wrongResult('nully', 'body', value);
      if (!isEnding && !isOld()) abandon(sink);
    },
    (error: unknown) => abandon(sink, error),
  );
  function final(callback: Callback) {
    isEnding = true;
    const done = (error: unknown) => tick(callback, error);
    methods.final(() => consumed.then(() => done(null), done));
  }
  const sink = Duplex({ ...methods, objectMode: true, readable: false, final });
  return sink;
}

function ofPromise(promise: PromiseLike<unknown>): AnyStream {
  const source = Duplex({ objectMode: true, writable: false, read() {} });
  function fulfilled(value: unknown) {
    if (value != null) source.push(value);
    source.push(null);
  }
  promise.then(fulfilled, error => abandon(source, error));
  return source;
}

const BODIES =
  'of type function or an instance of Blob, ReadableStream, WritableStream, Stream, Iterable, AsyncIterable, or ' +
  'Promise or { readable, writable } pair';

export function duplexOf(body: any, name = 'body'): AnyStream {
  refuseWebStream(body);
  if (isDuplex(body)) return body;
  if (isStream(body)) return hasOutput(body) ? ofSides(body) : ofSides(undefined, hasInput(body) ? body : undefined);
  if (typeof body === 'function') return ofFunction(body, name);
  if (brand(body) === 'Blob') refuse('`Duplex.from` with a `Blob`');
  if (isIterable(body)) return from(body, { writable: false }, Duplex);
  if (typeof body?.readable === 'object' || typeof body?.writable === 'object') {
    const side = (it: unknown, isFit: (it: unknown) => boolean) => (!it ? undefined : isFit(it) ? it : duplexOf(it));
    return ofSides(side(body.readable, hasOutput), side(body.writable, hasInput));
  }
  if (typeof body?.then === 'function') return ofPromise(body);
  throw invalidType(name, BODIES, body);
}

/** The other end of a pair, and the callback of its write, which waits until this end is read. */
const [OTHER, WRITER] = [Symbol('other side'), Symbol('Callback')];

function DuplexSide(this: AnyStream, options?: Options): void {
  Duplex.call(this, options);
  Object.defineProperties(this, { [OTHER]: { writable: true }, [WRITER]: { value: new Held() } });
}

inherit(DuplexSide, Duplex, {
  _read(this: AnyStream) {
    this[WRITER].release();
  },
  _write(this: AnyStream, chunk: any, _: string, callback: Callback) {
    if (chunk.length === 0) return tick(callback);
    this[OTHER].push(chunk);
    this[OTHER][WRITER].callback = callback;
  },
  _final(this: AnyStream, callback: Callback) {
    this[OTHER].on('end', callback).push(null);
  },
  _destroy(this: AnyStream, error: unknown, callback: Callback) {
    const other = this[OTHER];
    if (!other.destroyed && !isOld()) tick(() => other.destroyed || (error ? other.destroy() : other.push(null)));
    callback(error);
  },
});

export function duplexPair(options?: Options): AnyStream[] {
  const [one, other] = [0, 1].map(() => Reflect.construct(DuplexSide, [options]));
  [one[OTHER], other[OTHER]] = [other, one];
  return [one, other];
}
