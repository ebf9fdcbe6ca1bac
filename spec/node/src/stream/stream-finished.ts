// `stream.finished`. https://nodejs.org/api/stream.html#streamfinishedstream-options-callback

import { AbortError, onAbort, signalOf } from '../internal/abort.ts';
import { carry } from '../async_hooks/context.ts';
import { coded, invalidType, requireType } from '../internal/errors.ts';
import { type Callback, context, webStreams } from '../internal/natives.ts';
import * as kinds from './stream-kinds.ts';
import { type AnyStream, type Options, isOld, tick } from './stream-life.ts';

export const PREMATURE = 'ERR_STREAM_PREMATURE_CLOSE';

export function requireStream(stream: unknown): void {
  kinds.refuseWebStream(stream);
  if (!kinds.isStream(stream))
    throw invalidType('stream', 'an instance of ReadableStream, WritableStream, or Stream', stream);
}

/** What is known of the sides that someone waits for. */
class Progress {
  stream: AnyStream;
  reads: boolean;
  writes: boolean;
  /** Whether `close` is sure to follow those sides, and so is the event to wait for. */
  willClose: boolean;
  hasEnded: boolean;
  hasFinished: boolean;

  constructor(stream: AnyStream, options: Options) {
    const [hasOutput, hasInput] = [kinds.hasOutput(stream), kinds.hasInput(stream)];
    [this.stream, this.reads, this.writes] = [stream, options.readable ?? hasOutput, options.writable ?? hasInput];
    this.willClose = kinds.willClose(stream) && this.reads === hasOutput && this.writes === hasInput;
    this.hasEnded = Boolean(kinds.hasEnded(stream, true));
    this.hasFinished = Boolean(kinds.hasFinished(stream, true));
  }

  /** Whether no event is left to wait for, though the stream has not closed. */
  isPast(): boolean {
    const { stream, reads, writes, willClose } = this;
    const [input, output] = [stream._writableState, stream._readableState];
    if (input?.errorEmitted || output?.errorEmitted) return !willClose;
    const [isReadable, isWritable] = [kinds.isReadable(stream), kinds.isWritable(stream)];
    return Boolean(
      (!reads && (!willClose || isReadable) && (this.hasFinished || isWritable === false) && !input?.pendingcb) ||
      (!writes && (!willClose || isWritable) && (this.hasEnded || isReadable === false)) ||
      (output && stream.req && stream.aborted),
    );
  }

  errorAtClose(): unknown {
    const { stream } = this;
    const canFlow =
      kinds.hasOutput(stream) && typeof stream.pause === 'function' && typeof stream.resume === 'function';
    const isCut =
      (this.reads && canFlow && !this.hasEnded && !kinds.hasEnded(stream, true)) ||
      (this.writes && !this.hasFinished && !kinds.hasFinished(stream, true));
    return kinds.errorOf(stream) ?? (isCut ? coded(Error, PREMATURE, 'Premature close') : undefined);
  }
}

type Listen = (name: string, listener: Callback, emitter?: AnyStream) => void;

function follow(progress: Progress, listen: Listen, answer: Callback, hearsErrors: boolean): void {
  const { stream, reads, writes } = progress;
  function sideDone(isOtherDone: boolean, isOtherOpen: boolean) {
    progress.willClose &&= !stream.destroyed;
    if (isOtherDone && !(progress.willClose && !isOtherOpen)) answer();
  }
  function ended() {
    progress.hasEnded = true;
    sideDone(!writes || progress.hasFinished, stream.writable && !writes);
  }
  function finished() {
    progress.hasFinished = true;
    sideDone(!reads || progress.hasEnded, stream.readable && !reads);
  }
  const closed = () => answer(progress.errorAtClose());

  if (kinds.isRequest(stream)) {
    listen('complete', finished);
    if (!progress.willClose) listen('abort', closed);
    if (stream.req) listen('finish', finished, stream.req);
    else listen('request', () => listen('finish', finished, stream.req));
  } else if (writes && !stream._writableState) {
    for (const name of ['end', 'close']) listen(name, () => stream.writable || finished());
  }
  if (!progress.willClose && typeof stream.aborted === 'boolean') listen('aborted', closed);
  listen('end', ended);
  listen('finish', finished);
  if (hearsErrors) listen('error', answer);
  listen('close', closed);
}

/** It takes no lock, and cannot be stopped. */
function finishedWeb(stream: object, signal: AbortSignal | undefined, callback: Callback): () => void {
  let isOver = false;
  function answer(...error: unknown[]) {
    if (isOver) return;
    isOver = true;
    unwatch();
    callback.apply(stream, error);
  }
  const unwatch = onAbort(signal, () => answer(new AbortError(signal)));
  if (signal?.aborted) tick(answer, new AbortError(signal));
  const later = (error: unknown) => tick(answer, error);
  webStreams().whenEnded(stream).then(later, later);
  return () => {};
}

/** Returns how to stop listening. */
export function finished(stream: AnyStream, ...rest: any[]): () => void {
  const [options, callback]: [Options, Callback] = rest.length < 2 ? [{}, rest[0]] : [rest[0] ?? {}, rest[1]];
  const signal = signalOf(options);
  requireType(callback, 'function', 'callback');
  if (kinds.isWebSide(stream)) return finishedWeb(stream, signal, callback);
  requireStream(stream);
  const given = context() && !isOld() ? carry(callback) : callback;
  const [progress, isClosed, hearsErrors] = [
    new Progress(stream, options),
    kinds.isClosed(stream),
    options.error !== false,
  ];

  let [isOver, unwatch] = [false, () => {}];
  const stops: (() => void)[] = [];
  function listen(name: string, listener: Callback, emitter = stream) {
    emitter.on(name, listener);
    stops.push(() => emitter.removeListener(name, listener));
  }
  function answer(error?: unknown) {
    if (isOver) return;
    isOver = true;
    unwatch();
    given.apply(stream, error === undefined ? [] : [error]);
  }
  function stop() {
    isOver = true;
    unwatch();
    for (const stop of stops) stop();
  }
  function abort() {
    const wasOver = isOver;
    stop();
    if (!wasOver) given.call(stream, new AbortError(signal));
  }

  const isPast = isClosed || progress.isPast();
  const result = () => (isClosed ? progress.errorAtClose() : kinds.errorOf(stream));
  // Where the answer is known, Node 20 listens all the same, and looks again a tick later.
  if ((isPast || signal?.aborted) && !isOld()) {
    if (isPast && hearsErrors) listen('error', () => {});
    tick(answer, isPast ? result() : new AbortError(signal));
    return stop;
  }
  follow(progress, listen, answer, hearsErrors);
  if (isPast) tick(() => answer(result()));
  if (signal?.aborted && !isClosed) tick(abort);
  else if (!isClosed) unwatch = onAbort(signal, abort);
  return stop;
}

/** That of `node:stream/promises`. */
export function whenFinished(stream: AnyStream, options?: Options): Promise<void> {
  if (options?.cleanup) requireType(options.cleanup, 'boolean', 'cleanup');
  return new Promise((resolve, reject) => {
    const stop = finished(stream, options, (error: unknown) => {
      if (options?.cleanup) stop();
      if (error) reject(error);
      else resolve();
    });
  });
}
