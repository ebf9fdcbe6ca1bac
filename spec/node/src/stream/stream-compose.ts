// A pipeline as one stream. https://nodejs.org/api/stream.html#streamcomposestreams

import { AbortError } from '../internal/abort.ts';
import { coded, invalidValue } from '../internal/errors.ts';
import { type Callback, hide } from '../internal/natives.ts';
import { Held, duplexOf, readThrough, writeThrough } from './stream-adapt.ts';
import { Duplex } from './stream-duplex.ts';
import { finished } from './stream-finished.ts';
import { from } from './stream-iterate.ts';
import { isReadable, isStream, isWritable } from './stream-kinds.ts';
import { type AnyStream, type Options, abandon, addAbortSignal, isOld } from './stream-life.ts';
import { signalAmong } from './stream-operators.ts';
import { runPipeline } from './stream-pipeline.ts';
import { Readable } from './stream-readable.ts';

function flowThrough(outer: AnyStream, inner: AnyStream): void {
  outer._read = () => inner.resume();
  inner.on('data', (chunk: unknown) => outer.push(chunk) || inner.pause()).on('end', () => outer.push(null));
}

export function compose(...given: any[]): AnyStream {
  if (given.length === 0) throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "streams" argument must be specified');
  if (given.length === 1) return duplexOf(given[0]);
  const last = given.length - 1;
  const stages = given.map((it, index) => (typeof it === 'function' && index % last === 0 ? duplexOf(it) : it));
  stages.forEach((stage, index) => {
    const lack = index < last && !isReadable(stage) ? 'readable' : index > 0 && !isWritable(stage) ? 'writable' : '';
    if (lack && isStream(stage)) throw invalidValue(`streams[${index}]`, given[index], `must be ${lack}`);
  });

  // Null once the pipeline is done. Until then, `whole` is destroyed only when that happens.
  let whenDone: Callback | null | undefined;
  const head = stages[0];
  const tail = runPipeline(stages, error => {
    const callback = whenDone;
    whenDone = null;
    if (callback) callback(error);
    else if (error || !(readable || writable)) whole.destroy(error);
  });
  const [writable, readable] = [Boolean(isWritable(head)), Boolean(isReadable(tail))];
  const [writableObjectMode, readableObjectMode] = [head?.writableObjectMode, tail?.readableObjectMode];
  const whole = Duplex({ writable, readable, writableObjectMode, readableObjectMode });
  const held = [new Held(), new Held(), new Held()];
  if (writable) {
    writeThrough(whole, head, held[0], held[1]);
    finished(tail, held[1].release);
  }
  if (readable) (isOld() ? readThrough : flowThrough)(whole, tail, held[2]);
  whole._destroy = (error: unknown, callback: Callback) => {
    if (whenDone !== null) error ||= new AbortError();
    for (const each of held) each.callback = undefined;
    abandon(tail, error);
    if (whenDone === null) callback(error);
    else whenDone = callback;
  };
  return whole;
}

hide(
  Readable.prototype,
  'compose',
  {
    compose(this: AnyStream, next: unknown, options?: Options) {
      const signal = signalAmong(options);
      if (isStream(next) && !isWritable(next) && isOld()) throw invalidValue('stream', next, 'must be writable');
      const whole = compose(this, next);
      if (signal) addAbortSignal(signal, whole);
      return isOld() ? from(whole) : whole;
    },
  }.compose,
);
