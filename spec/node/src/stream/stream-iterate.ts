// From iterables to readable streams, and back. https://nodejs.org/api/stream.html#streamreadablefromiterable-options

import { Buffer } from '../buffer/buffer.ts';
import { coded, invalidType, requireObject } from '../internal/errors.ts';
import { type Callback, hide, refuse } from '../internal/natives.ts';
import { finished } from './stream-finished.ts';
import { type AnyStream, type Options, abandon, isOld, mixIn, tick } from './stream-life.ts';
import { Readable } from './stream-readable.ts';

const isThenable = (value: any) => typeof value?.then === 'function';
export const isIterable = (value: any) =>
  typeof (value?.[Symbol.asyncIterator] ?? value?.[Symbol.iterator]) === 'function';

export function from(iterable: any, options?: Options, Kind = Readable): AnyStream {
  if (typeof iterable === 'string' || Buffer.isBuffer(iterable)) {
    const whole: AnyStream = Kind({
      objectMode: true,
      ...options,
      read: () => [iterable, null].forEach(it => whole.push(it)),
    });
    return whole;
  }
  if (!isIterable(iterable)) throw invalidType('iterable', 'an instance of Iterable', iterable);
  const isAsync = Boolean(iterable[Symbol.asyncIterator]);
  const iterator = iterable[isAsync ? Symbol.asyncIterator : Symbol.iterator]();
  const stream = Kind({ objectMode: true, highWaterMark: 1, ...options });
  let isPulling = false;

  async function pull() {
    isPulling = true;
    try {
      for (;;) {
        const { value, done } = isAsync ? await iterator.next() : iterator.next();
        if (done) return void stream.push(null);
        const chunk = !isAsync && isThenable(value) ? await value : value;
        if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
        if (!stream.push(chunk)) return void (isPulling = false);
      }
    } catch (error) {
      stream.destroy(error);
    }
  }
  async function close(error: unknown) {
    if (error != null && typeof iterator.throw === 'function') {
      const { value, done } = await iterator.throw(error);
      await value;
      if (done) return;
    }
    if (typeof iterator.return === 'function') await (await iterator.return()).value;
  }
  stream._read = () => void (isPulling || pull());
  stream._destroy = (error: unknown, callback: (error: unknown) => void) =>
    void close(error).then(
      () => tick(callback, error),
      failure => tick(callback, failure || error),
    );
  return stream;
}

/** It is no generator, since Node's hands a chunk over a microtask sooner than `yield` would. */
class Chunks {
  #stream: AnyStream;
  #destroysOnReturn: boolean;
  /** The calls that have not been answered, the oldest first. */
  #calls: { ending?: Ending; answer: PromiseWithResolvers<IteratorResult<unknown>> }[] = [];
  #isWaiting = false;
  #isOver = false;
  /** Null if the stream has ended well. */
  #failure: unknown;
  #stop?: () => void;

  constructor(stream: AnyStream, options?: Options) {
    [this.#stream, this.#destroysOnReturn] = [stream, options?.destroyOnReturn !== false];
  }

  next() {
    return this.#ask();
  }

  return(value: unknown) {
    return this.#ask({ value });
  }

  throw(error: unknown) {
    return this.#ask({ error });
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  #ask(ending?: Ending) {
    const answer = Promise.withResolvers<IteratorResult<unknown>>();
    if (this.#calls.push({ ending, answer }) === 1) this.#serve();
    return answer.promise;
  }

  #wake = () => {
    if (this.#isWaiting) Promise.resolve().then(() => this.#serve());
    this.#isWaiting = false;
  };

  #read(): unknown {
    if (!this.#stop) {
      this.#stream.on('readable', this.#wake);
      this.#stop = finished(this.#stream, { writable: false }, (error: unknown) => {
        this.#failure = error || null;
        this.#wake();
      });
    }
    return this.#stream.destroyed ? null : this.#stream.read();
  }

  #serve(): void {
    for (; this.#calls.length > 0; this.#calls.shift()) {
      const { answer } = this.#calls[0];
      let { ending } = this.#calls[0];
      const chunk = ending || this.#isOver ? null : this.#read();
      if (chunk !== null) {
        if (isThenable(chunk)) refuse('iterating over a stream of promises');
        answer.resolve({ value: chunk, done: false });
        continue;
      }
      if (!ending && !this.#isOver) {
        if ((this.#isWaiting = this.#failure === undefined)) return;
        if (this.#failure) ending = { error: this.#failure };
      }
      this.#close(ending?.error);
      if (ending && 'error' in ending) answer.reject(ending.error);
      else answer.resolve({ value: ending?.value, done: true });
    }
  }

  #close(error: unknown): void {
    const [stream, wasOpen] = [this.#stream, this.#stop && !this.#isOver];
    this.#isOver = true;
    if (!wasOpen) return;
    const failure = error ?? this.#failure;
    const isHalfOpen = failure === null && stream.allowHalfOpen && stream.writable;
    if (mustAbandon(stream, failure, this.#destroysOnReturn) && !isHalfOpen) return abandon(stream, null);
    stream.off('readable', this.#wake);
    this.#stop!();
  }
}

type Ending = { value?: unknown; error?: unknown };

/** Node 20's is a generator. */
async function* chunksOf(stream: AnyStream, options?: Options): AsyncGenerator<unknown> {
  let [failure, waiter]: [unknown, (() => void)?] = [undefined];
  const wake = () => waiter?.();
  stream.on('readable', wake);
  const stop = finished(stream, { writable: false }, (error: unknown) => ((failure = error || null), wake()));
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (failure === undefined) await new Promise<void>(resolve => (waiter = resolve));
      else if (failure) throw failure;
      else break;
    }
  } catch (error) {
    throw (failure = error);
  } finally {
    if (mustAbandon(stream, failure, options?.destroyOnReturn !== false)) abandon(stream, null);
    else {
      stream.off('readable', wake);
      stop();
    }
  }
}

/** `failure` is null if the stream has ended well, and undefined if it has not ended. */
const mustAbandon = (stream: AnyStream, failure: unknown, destroysOnReturn: boolean) =>
  (failure || destroysOnReturn) && (failure === undefined || stream._readableState.autoDestroy);

export function iterator(this: AnyStream, options?: Options) {
  if (options !== undefined) requireObject(options, 'options');
  const stream = typeof this.read === 'function' ? this : wrapped(this);
  return isOld() ? chunksOf(stream, options) : new Chunks(stream, options);
}

/** A `Readable` for a stream that only emits `data` and `end`. */
export function wrapped(source: AnyStream, options?: Options): AnyStream {
  const destroy = (error: unknown, callback: Callback) => (abandon(source, error), callback(error));
  return Readable({ objectMode: source.readableObjectMode ?? source.objectMode ?? true, ...options, destroy }).wrap(
    source,
  );
}

mixIn(Readable, { iterator });
hide(Readable.prototype, Symbol.asyncIterator, iterator);
hide(Readable, 'from', (iterable: unknown, options?: Options) => from(iterable, options));
