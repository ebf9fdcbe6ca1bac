// `node:stream` and `node:stream/promises`. https://nodejs.org/api/stream.html

import { requireInteger, requireType } from '../internal/errors.ts';
import { type Callback, hide, lacks, refuse } from '../internal/natives.ts';
import { Duplex, PassThrough, Transform } from './stream-duplex.ts';
import { finished, isStream } from './stream-finished.ts';
import { isIterable } from './stream-iterate.ts';
import { type AnyStream, type Options, Stream, addAbortSignal, chosenMarks, defaultMark } from './stream-life.ts';
import { runPipeline } from './stream-pipeline.ts';
import { Readable } from './stream-readable.ts';
import { Writable } from './stream-writable.ts';
import { promisified } from '../timers/timers.ts';

function pipeline(...stages: any[]): AnyStream {
  const callback: Callback = stages.pop();
  requireType(callback, 'function', 'streams[stream.length - 1]');
  return runPipeline(stages, callback);
}

export const promises = {
  pipeline: (...stages: any[]) =>
    new Promise((resolve, reject) => {
      const last = stages.at(-1);
      const hasOptions = last && typeof last === 'object' && !isStream(last) && !isIterable(last) && !last.write;
      const options = hasOptions ? stages.pop() : undefined;
      runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
    }),
  finished: (stream: AnyStream, options?: Options) =>
    new Promise<void>((resolve, reject) => {
      const stop = finished(stream, options, (error: unknown) => {
        if (options?.cleanup) stop();
        if (error) reject(error);
        else resolve();
      });
    }),
};
hide(pipeline, promisified, promises.pipeline);
hide(finished, promisified, promises.finished);

export const stream = Object.assign(Stream, {
  ...{ Stream, Readable, Writable, Duplex, Transform, PassThrough, pipeline, finished, addAbortSignal, promises },
  getDefaultHighWaterMark: (objectMode?: boolean) => defaultMark(objectMode),
  setDefaultHighWaterMark(objectMode: boolean, mark: number) {
    requireInteger(mark, 'value', 0);
    chosenMarks[objectMode ? 'objects' : 'bytes'] = mark;
  },
});

lacks(stream, 'stream.', 'compose destroy duplexPair isDestroyed isDisturbed isErrored isReadable isWritable');
lacks(Stream.prototype, "a stream's ", 'pipe _undestroy writableBuffer readableBuffer');
lacks(Readable, 'Readable.', 'fromWeb toWeb wrap ReadableState');
lacks(Readable.prototype, "a stream's ", 'wrap compose drop filter flatMap map take every forEach reduce some find');
lacks(Writable, 'Writable.', 'fromWeb toWeb WritableState');
hide(Duplex, 'from', () => refuse('`Duplex.from`'));
