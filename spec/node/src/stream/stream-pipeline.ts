// `stream.pipeline`. https://nodejs.org/api/stream.html#streampipelinesource-transforms-destination-callback

import { AbortError, onAbort, signalOf } from '../internal/abort.ts';
import { coded } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { PassThrough } from './stream-duplex.ts';
import { PREMATURE, finished, isStream, requireStream } from './stream-finished.ts';
import { isIterable } from './stream-iterate.ts';
import { type AnyStream, type Options, abandon, isOld, tick, wasDestroyed } from './stream-life.ts';
import { isOutput } from './stream-pipe.ts';

/** Counts one more piece of work, and returns what to call at its end. */
type Enlist = () => (error?: any) => void;

function join(source: AnyStream, target: AnyStream, ends: boolean, enlist: Enlist, note: Callback): void {
  const [sourceDone, targetDone] = [enlist(), enlist()];
  let hasEnded = false;
  target.on('close', () => hasEnded || note(coded(Error, PREMATURE, 'Premature close')));
  source.pipe(target, { end: false });
  function end() {
    hasEnded = true;
    target.end();
  }
  if (!ends) targetDone();
  else if (source.readableEnded) tick(end);
  else source.once('end', end);
  finished(source, { readable: true, writable: false }, (error: any) => {
    // What a closed source has buffered may still be read to its end.
    const mayStillEnd = error?.code === PREMATURE && source._readableState.ended && !source.errored;
    if (mayStillEnd) source.once('end', sourceDone).once('error', sourceDone);
    else sourceDone(error);
  });
  finished(target, { readable: false, writable: true }, targetDone);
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

  function watch(stream: AnyStream, reads: boolean, writes: boolean, ends: boolean) {
    if (isOutput(stream)) refuse('`process.stdout` or `process.stderr` in a pipeline');
    requireStream(stream);
    const stops: Callback[] = [];
    if (ends) {
      let isDone = false;
      stream.on('close', () => (isDone = true));
      stops.push(finished(stream, { readable: reads, writable: writes }, (error: unknown) => (isDone = !error)));
      wreckers.push(error => isDone || abandon(stream, error || wasDestroyed('pipe')));
    }
    const failed = (error: any) => error && error.name !== 'AbortError' && error.code !== PREMATURE && noteEarly(error);
    stream.on('error', failed);
    if (!reads && stream.readable) lastStops.push(...stops, () => stream.off('error', failed));
  }

  /** What the last stage's function has returned, as a stream. */
  function drainInto(returned: any, ends: boolean): AnyStream {
    const sink = PassThrough({ objectMode: true });
    if (typeof returned?.then === 'function') {
      const fulfilled = (value: unknown) => {
        if ((result = value) != null) sink.write(value);
        if (ends) sink.end();
      };
      returned.then(fulfilled, (error: unknown) => sink.destroy(error));
      finished(sink, { readable: false }, enlist());
    } else if (isIterable(returned)) {
      pump(returned, sink, ends, enlist());
      wreckers.push(error => error && abandon(sink, error));
    } else {
      refuse('a last stage of a pipeline that returns neither a promise nor an iterable');
    }

    return sink;
  }

  let previous: any;
  stages.forEach((stage, index) => {
    const [reads, writes] = [index < stages.length - 1, index > 0];
    const ends = reads || options.end !== false;
    if (typeof stage === 'function') {
      const { signal } = controller;
      previous = writes ? stage(previous, { signal }) : stage({ signal });
      if (!reads) previous = drainInto(previous, ends);
      else if (!isIterable(previous)) refuse('a stage of a pipeline that returns no iterable');
      return;
    }
    const next = stages[index + 1];
    if ([stage, next].every(it => !isOutput(it) && isStream(it)) && (next.closed || next.destroyed) && !isOld())
      throw coded(Error, 'ERR_STREAM_UNABLE_TO_PIPE', 'Cannot pipe to a closed or destroyed stream');
    if (writes || isStream(stage) || !isIterable(stage)) watch(stage, reads, writes, ends);
    if (writes && isStream(previous)) join(previous, stage, ends, enlist, noteEarly);
    else if (writes) pump(previous, stage, ends, enlist());
    previous = stage;
  });
  return previous;
}
