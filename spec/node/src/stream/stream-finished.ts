// `stream.finished`. https://nodejs.org/api/stream.html#streamfinishedstream-options-callback

import { AbortError, onAbort, signalOf } from '../internal/abort.ts';
import { carry } from '../async_hooks/context.ts';
import { coded, invalidType, requireType } from '../internal/errors.ts';
import { type Callback, context, refuse } from '../internal/natives.ts';
import { type AnyStream, type Options, Side, isOld, tick } from './stream-life.ts';

export const isStream = (value: any) => (value?._readableState ?? value?._writableState) instanceof Side;
export const PREMATURE = 'ERR_STREAM_PREMATURE_CLOSE';

/** One of `node:http`. */
const isResponse = (value: any) => typeof value?._closed === 'boolean' && value.writeHead && !isStream(value);

/** What a response's state would be, if it were a `Writable`. */
const sideOf = (response: AnyStream) => ({
  writable: true,
  autoDestroy: true,
  emitClose: true,
  closed: response._closed,
  get finished() {
    return response.writableFinished;
  },
});

export function requireStream(stream: any): void {
  if (isStream(stream) || isResponse(stream)) return;
  if (stream?.pipe || stream?.write || stream?.getReader)
    refuse('waiting for a stream that is not made by `node:stream`');
  throw invalidType('stream', 'an instance of ReadableStream, WritableStream, or Stream', stream);
}

/** Returns how to stop listening. */
export function finished(stream: AnyStream, ...rest: any[]): () => void {
  const [callback, options]: [Callback, Options] = [rest.pop(), rest[0] ?? {}];
  requireType(callback, 'function', 'callback');
  const given = context() && !isOld() ? carry(callback) : callback;
  const signal = signalOf(options);
  requireStream(stream);
  const [input, output] = [isResponse(stream) ? sideOf(stream) : stream._writableState, stream._readableState];
  // Node takes a response for readable too, since it has a `pipe`. So it waits for it to close.
  const [hasInput, hasOutput] = [Boolean(input?.writable), Boolean(output?.readable || isResponse(stream))];
  const [writes, reads] = [options.writable ?? hasInput, options.readable ?? hasOutput];
  const side: Side = input ?? output;
  let willClose = side.autoDestroy && side.emitClose && !side.closed && reads === hasOutput && writes === hasInput;
  let hasFinished = Boolean(input?.finished);
  let hasEnded = Boolean(output && !output.errored && output.endEmitted);

  let isOver = false;
  const stops: (() => void)[] = [];
  function answer(...error: unknown[]) {
    if (isOver) return;
    isOver = true;
    unwatch();
    given.apply(stream, error);
  }
  function listen(name: string, listener: Callback) {
    if (side.closed && !isOld()) return;
    stream.on(name, listener);
    stops.push(() => stream.removeListener(name, listener));
  }
  function oneSideDone(isOtherDone: boolean, otherIsOpen: boolean) {
    willClose &&= !stream.destroyed;
    if (isOtherDone && !(willClose && !otherIsOpen)) answer();
  }
  function closed() {
    const error = input?.errored || output?.errored;
    const isCut =
      (reads && !hasEnded && output && !(output.endEmitted || (output.ended && output.length === 0))) ||
      (writes && !hasFinished && !(input?.finished || (input?.ended && input.length === 0)));
    if (error) answer(error);
    else if (isCut) answer(coded(Error, PREMATURE, 'Premature close'));
    else answer();
  }
  function stop() {
    isOver = true;
    unwatch();
    for (const stop of stops) stop();
  }

  listen('end', () => ((hasEnded = true), oneSideDone(!writes || hasFinished, stream.writable && !writes)));
  listen('finish', () => ((hasFinished = true), oneSideDone(!reads || hasEnded, stream.readable && !reads)));
  if (options.error !== false) listen('error', answer);
  listen('close', closed);
  const isPast = side.errorEmitted
    ? !willClose
    : (!reads &&
        (!willClose || stream.readable) &&
        (hasFinished || (input && (!stream.writable || (isResponse(stream) && stream.writableEnded)))) &&
        !input?.pendingcb) ||
      (!writes && (!willClose || stream.writable) && (hasEnded || (output && !stream.readable)));
  if (side.closed || isPast) tick(closed);
  const abort = () => {
    const wasOver = isOver;
    stop();
    if (!wasOver) given.call(stream, new AbortError(signal));
  };
  const unwatch = onAbort(side.closed ? undefined : signal, abort);
  if (signal?.aborted && !side.closed) tick(abort);
  return stop;
}
