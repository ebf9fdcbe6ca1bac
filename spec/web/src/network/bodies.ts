// A body as a stream, and a stream as a body. `bodies.rs` calls these.
// https://fetch.spec.whatwg.org/#bodies

import { brand, provide } from '../scripted/primitives.ts';
import '../streams/streams.ts';
import { DONE, Deferred, type Settled, type Step, TypeError, abortReason } from '../streams/streams-basics.ts';
import { delayed, resolved } from '../streams/streams-basics.ts';
import { adopted, follows, isBrowser, markHandled, nothing, promised, soon, then } from '../streams/streams-basics.ts';
import { ByteController } from '../streams/streams-bytes.ts';
import { pipe } from '../streams/streams-pipe.ts';
import { faceOfReadable, readableOf } from '../streams/streams-readable-faces.ts';
import { NO_SOURCE, Readable, Reader } from '../streams/streams-readable.ts';
import { tee as teeOf } from '../streams/streams-tee.ts';
import { Transform } from '../streams/streams-transform.ts';
import { type About, type Body, OfBytes, OfSource, OfWire, inTask } from './bodies-feeds.ts';
import { CHUNK, type Packed, type Wire, countInTurn, letGo, listenTo, packBytes } from './wires.ts';
import { sendOn, unpackBytes } from './wires.ts';

const { DOMException } = globalThis;
/** A sender reads so many chunks in one turn, and then waits for the network to take them. */
const BURST = 16;

function streamOf(body: Body, about: About): object {
  const { wire, source, signal, isUsed } = about;
  const feed = wire ? new OfWire(wire, signal) : source ? new OfSource(body, source) : new OfBytes(body, about);
  const { stream } = feed.controller;
  const aborted = signal && abortReason(signal);
  if (isUsed) useUp(faceOfReadable(stream));
  else if (aborted) feed.fail(aborted[0]);
  return faceOfReadable(stream);
}

/** The host has taken all of its bytes. */
function useUp(face: object): void {
  const stream = readableOf(face);
  stream.onReadWhole?.();
  stream.controller.source = NO_SOURCE;
  stream.controller.close();
  stream.isDisturbed = true;
  new Reader(stream);
}

const notBytes = () => new TypeError('Received non-Uint8Array chunk');

/** Each read follows the last by a microtask. `next` says when to go on, if that is not at once. */
function drain(reader: Reader, next: (chunk: unknown, goOn: () => void) => void, end: () => void, fail: Step): void {
  const read = () =>
    reader.stream &&
    reader.read({
      chunk: chunk => soon(() => next(chunk, read)),
      close: () => soon(end),
      error: error => soon(() => fail(error)),
    });
  read();
}

/** https://fetch.spec.whatwg.org/#body-fully-read */
function readAll(face: object, convert: Step, conclude: (isOk: boolean, result: unknown) => void, what: string): void {
  const stream = readableOf(face);
  const [reader, isOwn] = [new Reader(stream), stream.onReadWhole !== undefined];
  let bytes: Packed = '';
  const finish = (steps: () => unknown) => {
    const settle = () => {
      let result;
      try {
        result = steps();
      } catch (error) {
        return conclude(false, error);
      }
      conclude(true, result);
    };
    if (isBrowser) inTask(what, false, settle);
    else if (follows('node-20')) then(delayed(resolved(), 3), settle);
    else settle();
  };
  const fail = (error: unknown) =>
    finish(() => {
      if (!isBrowser || isOwn) throw error;
      if (follows('chromium')) throw new TypeError('Failed to fetch');
      throw follows('firefox') ? new DOMException('The operation was aborted. ', 'AbortError') : error;
    });
  const add = (chunk: unknown, goOn: () => void) =>
    brand(chunk) === 'Uint8Array' ? ((bytes += packBytes(chunk)), goOn()) : fail(notBytes());
  stream.isDisturbed = true;
  stream.onReadWhole?.();
  // Firefox asks for each chunk in a task.
  const paced = (steps: () => void) =>
    isBrowser && !isOwn && follows('firefox') ? inTask(what, false, steps) : steps();
  paced(() =>
    drain(
      reader,
      (chunk, goOn) => add(chunk, () => paced(goOn)),
      () => finish(() => convert(bytes)),
      fail,
    ),
  );
}

/** Sends a stream on a wire, or into nothing. Returns how to give up. */
function send(face: object, wire: Wire | undefined, takesText: boolean, ended: (error?: Error) => void): Step {
  const stream = readableOf(face);
  const reader = new Reader(stream);
  let [isOver, burst] = [false, 0];
  function end(error?: Error) {
    if (isOver) return;
    isOver = true;
    if (wire) letGo(wire, error !== undefined);
    ended(error);
  }
  function giveUp(reason: unknown) {
    if (isOver) return;
    end(reason instanceof Error ? reason : new TypeError('The body was not sent'));
    markHandled(stream.cancel(reason));
  }
  function next(chunk: unknown, goOn: () => void) {
    if (brand(chunk) !== 'Uint8Array' && !(takesText && typeof chunk === 'string')) return giveUp(notBytes());
    const bytes = packBytes(chunk);
    if (wire && bytes) sendOn(wire, [CHUNK, bytes]);
    if ((wire ? countInTurn(wire, 1) : ++burst) % BURST > 0) goOn();
    else inTask('room for more of a body', true, goOn);
  }
  drain(reader, next, end, cause => end(new TypeError(isBrowser ? 'Failed to fetch' : 'fetch failed', { cause })));
  return giveUp;
}

/** The body of a server's response. Without a wire, its client has gone already. */
function serve(face: object, wire: Wire | undefined, left: () => void): void {
  const giveUp = send(face, wire, true, nothing);
  if (wire) listenTo(wire, () => (left(), giveUp(undefined)));
  else inTask("a client's abort", true, () => giveUp(undefined));
}

/** The body of a request. A browser looks at the response only once all is sent. */
function upload(face: object, wire: Wire | null, response: Settled): Settled {
  const [sent, result] = [new Deferred(), new Deferred()];
  const giveUp = send(face, wire ?? undefined, !isBrowser, error => (error ? result.reject(error) : sent.resolve()));
  if (wire) listenTo(wire, () => (sent.resolve(), giveUp(undefined)));
  then(
    response,
    value => void (isBrowser ? then(sent.promise, () => void result.resolve(value)) : result.resolve(value)),
    error => void (result.reject(error), giveUp(error)),
  );
  return result.promise;
}

/** What undici makes of an async iterable. */
function ofIterable(iterable: AsyncIterable<unknown>): object {
  const [controller, iterator] = [new ByteController(new Readable()), iterable[Symbol.asyncIterator]()];
  const give = ({ done, value }: IteratorResult<unknown>): unknown => {
    if (done) return soon(() => controller.end());
    const bytes = packBytes(value);
    return bytes ? controller.enqueue(unpackBytes(bytes)) : pull();
  };
  const pull = () => promised(() => then(adopted(iterator.next()), give));
  const cancel = () => promised(() => adopted(iterator.return?.()));
  return faceOfReadable(controller.begin({ start: DONE, pull, cancel }).stream);
}

function proxy(face: object): object {
  const identity = Transform.of((chunk, output) => output.enqueue(chunk), nothing);
  markHandled(pipe(readableOf(face), identity.writable, {}));
  return faceOfReadable(identity.readable);
}

const tee = (face: object) => teeOf(readableOf(face)).map(faceOfReadable);

provide('bodies', {}, { streamOf, useUp, readAll, serve, upload, ofIterable, proxy, tee });
