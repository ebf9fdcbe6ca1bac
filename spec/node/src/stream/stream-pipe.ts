// `readable.pipe`. https://nodejs.org/api/stream.html#readablepipedestination-options

import { type Callback, process } from '../internal/natives.ts';
import { type AnyStream, fail, isOld, listenFirst, mixIn, tick } from './stream-life.ts';
import { Readable, type ReadableSide } from './stream-readable.ts';

/** These two take all that they are given at once, and are never ended. */
export const isOutput = (stream: AnyStream) => stream === process.stdout || stream === process.stderr;

function pipe(this: AnyStream, target: AnyStream, options?: { end?: boolean }): AnyStream {
  if (isOutput(target)) {
    this.on('data', (chunk: unknown) => target.write(chunk)).resume();
    return target;
  }
  const [source, side]: [AnyStream, ReadableSide] = [this, this._readableState];
  const stops: (() => void)[] = [];
  function listen(emitter: AnyStream, how: string, name: string, listener: Callback) {
    if (how === 'first') listenFirst(emitter, name, listener);
    else emitter[how](name, listener);
    stops.push(() => emitter.removeListener(name, listener));
  }
  let [isOver, awaitsDrains] = [false, false];
  const unpipe = () => isOver || source.unpipe(target);

  function drained() {
    side.awaitDrain.delete(target);
    if (side.awaitDrain.size === 0 && source.listenerCount('data') > 0) source.resume();
  }
  function holdBack() {
    if (isOver) return;
    if (side.pipes.includes(target)) side.awaitDrain.add(target);
    if (side.pipes.length === 1 && side.pipes[0] === target) side.multiAwaitDrain = false;
    source.pause();
    if (!awaitsDrains) listen(target, 'on', 'drain', drained);
    awaitsDrains = true;
  }
  function forward(chunk: unknown) {
    try {
      if (target.write(chunk) === false) holdBack();
    } catch (error) {
      if (isOld()) throw error;
      target.destroy(error);
    }
  }
  function unpiped(from: AnyStream, notice?: { hasUnpiped: boolean }) {
    if (from !== source || notice?.hasUnpiped !== false) return;
    isOver = notice.hasUnpiped = true;
    for (const stop of stops) stop();
    if (awaitsDrains && side.awaitDrain.size > 0 && target._writableState?.needDrain !== false) drained();
  }
  function failed(error: unknown) {
    unpipe();
    if (target.listenerCount('error') > 0) return;
    if ((target._writableState ?? target._readableState)?.errorEmitted === false) fail(target, error);
    else target.emit('error', error);
  }

  side.multiAwaitDrain ||= side.pipes.length === 1;
  side.pipes.push(target);
  const ended = options?.end === false ? unpipe : () => target.end();
  if (side.endEmitted) tick(ended);
  else listen(source, 'once', 'end', ended);
  listen(target, 'on', 'unpipe', unpiped);
  listen(source, 'on', 'data', forward);
  listen(target, 'first', 'error', failed);
  for (const name of ['close', 'finish']) listen(target, 'once', name, unpipe);
  target.emit('pipe', source);
  if (target.writableNeedDrain === true) holdBack();
  else if (!side.flowing) source.resume();
  return target;
}

function unpipe(this: AnyStream, target?: AnyStream): AnyStream {
  const { pipes } = this._readableState as ReadableSide;
  if (target ? !pipes.includes(target) : pipes.length === 0) return this;
  const gone = target ? pipes.splice(pipes.indexOf(target), 1) : pipes.splice(0);
  if (pipes.length === 0) this.pause();
  for (const stream of gone) stream.emit('unpipe', this, { hasUnpiped: false });
  return this;
}

mixIn(Readable, { pipe, unpipe });
