// `stream.pipeline`. https://nodejs.org/api/stream.html#streampipelinesource-transforms-destination-callback

import { AbortError, onAbort, signalOf } from '../internal/abort.ts';
import { coded, invalidType } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { duplexOf, wrongResult } from './stream-adapt.ts';
import { PassThrough } from './stream-duplex.ts';
import { PREMATURE, finished } from './stream-finished.ts';
import { isIterable, iterator } from './stream-iterate.ts';
import { hasEnded as hasEmittedEnd, hasOutput, isReadable, isStream, isWebPair, isWebSide } from './stream-kinds.ts';
import { type AnyStream, type Options, abandon, isOld, tick, wasDestroyed } from './stream-life.ts';
import { isOutput } from './stream-pipe.ts';

const isAsyncIterable = (value: any) => typeof value?.[Symbol.asyncIterator] === 'function';
const SOURCES = 'an instance of Readable, Iterable, or AsyncIterable';

async function* chunksOf(stream: AnyStream): AsyncGenerator<unknown> {
  yield* iterator.call(stream) as AsyncIterable<unknown>;
}

function iterableOf(source: any): AsyncIterable<unknown> {
  if (isIterable(source)) return source;
  if (hasOutput(source)) return chunksOf(source);
  throw invalidType('val', SOURCES, source);
}

/** Counts one more piece of work, and returns what to call at its end. */
type Enlist = () => (error?: any) => void;

/** Returns how to stop listening to the target. */
function join(source: AnyStream, target: AnyStream, ends: boolean, enlist: Enlist, note: Callback): () => void {
  const [sourceDone, targetDone] = [enlist(), enlist()];
  let hasEnded = false;
  target.on('close', () => hasEnded || note(coded(Error, PREMATURE, 'Premature close')));
  source.pipe(target, { end: false });
  function end() {
    hasEnded = true;
    target.end();
  }
  if (!ends) targetDone();
  else if (hasEmittedEnd(source)) tick(end);
  else source.once('end', end);
  finished(source, { readable: true, writable: false }, (error: any) => {
    // What a closed source has buffered may still be read to its end.
    const side = source._readableState;
    const mayStillEnd = error?.code === PREMATURE && side?.ended && !side.errored && !side.errorEmitted;
    if (mayStillEnd) source.once('end', sourceDone).once('error', sourceDone);
    else sourceDone(error);
  });
  return finished(target, { readable: false, writable: true }, targetDone);
}

async function pump(chunks: AsyncIterable<unknown>, target: AnyStream, ends: boolean, done: Callback): Promise<void> {
  let failure: unknown;
  let waiter: (() => void) | undefined;
  function wake(error?: unknown) {
    failure = error || failure;
    waiter?.();
    waiter = undefined;
  }
  const wait = () =>
    new Promise<void>((resolve, reject) => {
      if (failure) reject(failure);
      else waiter = () => (failure ? reject(failure) : resolve());
    });
  target.on('drain', wake);
  const stop = finished(target, { readable: false }, wake);
  try {
    if (target.writableNeedDrain) await wait();
    for await (const chunk of chunks) if (!target.write(chunk)) await wait();
    if (ends) {
      target.end();
      await wait();
    }
    done();
  } catch (error) {
    done(error);
  } finally {
    stop();
    target.off('drain', wake);
  }
}

/** What comes out of a stage. */
const outputOf = (stage: any) => (isWebPair(stage) ? stage.readable : stage);

async function pumpToWeb(chunks: AsyncIterable<unknown>, target: any, ends: boolean, done: Callback): Promise<void> {
  const writer = (isWebPair(target) ? target.writable : target).getWriter();
  try {
    for await (const chunk of chunks) {
      await writer.ready;
      writer.write(chunk).catch(() => {});
    }
    await writer.ready;
    if (ends) await writer.close();
    done();
  } catch (error) {
    writer.abort(error).then(() => done(error), done);
  }
}

export function runPipeline(stages: any[], callback: Callback, options: Options = {}): AnyStream {
  if (stages.length === 1 && Array.isArray(stages[0])) [stages] = stages;
  if (stages.length < 2) throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "streams" argument must be specified');
  const [controller, outer] = [new AbortController(), signalOf(options)];
  const [wreckers, lastStops]: Callback[][] = [[], []];
  let [failure, result, left]: [any, unknown, number] = [undefined, undefined, 0];

  /** A premature close is mostly the echo of a better error. */
  function note(error?: any, isLast = false) {
    if (error && (!failure || failure.code === PREMATURE || (failure.name === 'AbortError' && !isOld())))
      failure = error;
    if (!failure && !isLast) return;
    while (wreckers.length > 0) wreckers.shift()!(failure);
    unwatch();
    controller.abort();
    if (!isLast) return;
    if (!failure) for (const stop of lastStops) stop();
    tick(callback, failure, result);
  }
  const enlist: Enlist = () => (left++, error => note(error, --left === 0));
  /** Node 20 counts a stream's error as the end of a piece of work, and so may call back before all have closed. */
  const noteEarly = (error: unknown) => note(error, isOld() && --left === 0);
  const abort = () => note(new AbortError(outer));
  const unwatch = onAbort(outer, abort);
  if (outer?.aborted) queueMicrotask(abort);

  /** Has the stream destroyed if the pipeline ends before it does. Returns how to stop listening. */
  function guard(stream: AnyStream, readable: boolean, writable: boolean): () => void {
    let isDone = false;
    stream.on('close', () => (isDone = true));
    wreckers.push(error => isDone || abandon(stream, error || wasDestroyed('pipe')));
    return finished(stream, { readable, writable }, (error: unknown) => (isDone = !error));
  }

  function watch(stream: AnyStream, reads: boolean, writes: boolean, ends: boolean) {
    const stops = ends ? [guard(stream, reads, writes)] : [];
    const failed = (error: any) => error && error.name !== 'AbortError' && error.code !== PREMATURE && noteEarly(error);
    stream.on('error', failed);
    if (!reads && isReadable(stream)) lastStops.push(...stops, () => stream.removeListener('error', failed));
  }

  /** What the last stage's function has returned, as a stream. */
  function drainInto(returned: any, ends: boolean): AnyStream {
    const [sink, then] = [PassThrough({ objectMode: true }), returned?.then];
    if (typeof then === 'function') {
      const done = enlist();
      const fulfilled = (value: unknown) => {
        if ((result = value) != null) sink.write(value);
        if (ends) sink.end();
        tick(done);
      };
      then.call(returned, fulfilled, (error: unknown) => (sink.destroy(error), tick(done, error)));
    } else if (isAsyncIterable(returned)) {
      pump(returned, sink, ends, enlist());
    } else {
      throw wrongResult('AsyncIterable or Promise', 'destination', returned);
    }
    lastStops.push(guard(sink, false, true));
    return sink;
  }

  function first(stage: any): unknown {
    if (typeof stage !== 'function') return isIterable(outputOf(stage)) || hasOutput(stage) ? stage : duplexOf(stage);
    const source = stage({ signal: controller.signal });
    if (!isIterable(source)) throw wrongResult('Iterable, AsyncIterable or Stream', 'source', source);
    return source;
  }

  function connect(source: any, target: AnyStream, isLast: boolean, ends: boolean): void {
    if (hasOutput(source)) {
      const stop = join(source, target, ends, enlist, noteEarly);
      if (isLast && isReadable(target)) lastStops.push(stop);
    } else if (isIterable(source)) {
      pump(source, target, ends, enlist());
    } else {
      throw invalidType(
        'val',
        SOURCES.replace('or AsyncIterable', 'AsyncIterable, ReadableStream, or TransformStream'),
        source,
      );
    }
  }

  if (stages.some(isOutput)) refuse('`process.stdout` or `process.stderr` in a pipeline');
  let previous: any;
  for (const [index, stage] of stages.entries()) {
    const [reads, writes, next] = [index < stages.length - 1, index > 0, stages[index + 1]];
    const ends = reads || options.end !== false;
    if (isStream(stage) && (next?.closed || next?.destroyed) && !isOld())
      throw coded(Error, 'ERR_STREAM_UNABLE_TO_PIPE', 'Cannot pipe to a closed or destroyed stream');
    if (isStream(stage)) watch(stage, reads, writes, ends);
    if (!writes) {
      previous = first(stage);
    } else if (typeof stage === 'function') {
      previous = stage(iterableOf(outputOf(previous)), { signal: controller.signal });
      if (!reads) previous = drainInto(previous, ends);
      else if (!isAsyncIterable(previous)) throw wrongResult('AsyncIterable', `transform[${index - 1}]`, previous);
    } else if (isWebSide(stage) || isWebPair(stage)) {
      pumpToWeb(hasOutput(previous) ? iterableOf(previous) : outputOf(previous), stage, ends, enlist());
      previous = stage;
    } else {
      if (isStream(stage)) connect(outputOf(previous), stage, !reads, ends);
      previous = isStream(stage) ? stage : duplexOf(stage);
    }
  }
  return previous;
}
