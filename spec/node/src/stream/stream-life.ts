// What all of Node's streams share: being constructed, failing, and being destroyed. https://nodejs.org/api/stream.html
//
// Streams are functions, and their states have Node's names, since old libraries call them without `new` and look there.

import { AbortError, onAbort, requireSignal } from '../internal/abort.ts';
import { EventEmitter, captureRejectionSymbol } from '../events/emitter.ts';
import { coded, invalidValue } from '../internal/errors.ts';
import { type Callback, isNode20, process } from '../internal/natives.ts';
import { DESTROYED_MARK, isDestroyed, isReadable, isRequest, isStream, isWritable } from './stream-kinds.ts';

/** Any of the classes, a program's subclass included. */
export type AnyStream = any;
export type Options = Record<string, any>;

export const tick = process.nextTick;
export const isOld = () => isNode20('streams');
/** The high-water marks that the program has made the default. */
export const chosenMarks: { bytes?: number; objects?: number } = {};
export const defaultMark = (objectMode: unknown) =>
  objectMode ? (chosenMarks.objects ?? 16) : (chosenMarks.bytes ?? (isOld() ? 16384 : 65536));
/** Events that only the streams themselves listen for. */
const [CONSTRUCTED, DESTROYED] = [Symbol('kConstruct'), Symbol('kDestroy')];

export const calledTwice = () => coded(Error, 'ERR_MULTIPLE_CALLBACK', 'Callback called multiple times');
export const notImplemented = (name: string) =>
  coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', `The ${name}() method is not implemented`);
export const wasDestroyed = (name: string) =>
  coded(Error, 'ERR_STREAM_DESTROYED', `Cannot call ${name} after a stream was destroyed`);

export function Stream(this: AnyStream, options?: Options): void {
  EventEmitter.call(this, options);
}

export function inherit(child: Function, parent: Function, members: object = {}): void {
  Object.setPrototypeOf(child, parent);
  Object.setPrototypeOf(child.prototype, parent.prototype);
  mixIn(child, members);
}
inherit(Stream, EventEmitter);

/** Methods become enumerable, and accessors do not. */
export function mixIn(child: Function, members: object): void {
  for (const key of Reflect.ownKeys(members)) {
    const property = Object.getOwnPropertyDescriptor(members, key)!;
    Object.defineProperty(child.prototype, key, { ...property, enumerable: !property.get });
  }
}

/** The state of a readable or a writable side. */
export class Side {
  objectMode: boolean;
  highWaterMark: number;
  emitClose: boolean;
  autoDestroy: boolean;
  defaultEncoding: string;
  length = 0;
  /** The stream's own method has been called, and has not returned. */
  sync = true;
  ended = false;
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  errored: unknown = null;
  errorEmitted = false;

  /** A duplex stream takes options for each of its sides, under that side's `prefix`. */
  constructor(options: Options | undefined, prefix?: string) {
    this.objectMode = Boolean(options?.objectMode || (prefix && options?.[`${prefix}ObjectMode`]));
    const mark = options?.highWaterMark ?? (prefix && options?.[`${prefix}HighWaterMark`]);
    if (mark != null && !(Number.isInteger(mark) && mark >= 0))
      throw invalidValue(`options.${prefix ? `${prefix}H` : 'h'}ighWaterMark`, mark);
    this.highWaterMark = mark ?? defaultMark(this.objectMode);
    this.emitClose = options?.emitClose !== false;
    this.autoDestroy = options?.autoDestroy !== false;
    this.defaultEncoding = options?.defaultEncoding ?? 'utf8';
  }
}

const sidesOf = (stream: AnyStream): Side[] => [stream._writableState, stream._readableState].filter(Boolean);

function mark(stream: AnyStream, flag: 'constructed' | 'destroyed' | 'closed' | 'closeEmitted' | 'errorEmitted') {
  for (const side of sidesOf(stream)) side[flag] = true;
}

/** Only the first error is kept. */
export function noteError(stream: AnyStream, error: unknown): void {
  if (error) for (const side of sidesOf(stream)) side.errored ||= error;
}

function emitError(stream: AnyStream, error: unknown): void {
  if (sidesOf(stream).some(side => side.errorEmitted)) return;
  mark(stream, 'errorEmitted');
  stream.emit('error', error);
}

function tearDown(stream: AnyStream, reason: unknown, callback?: Callback): void {
  let isDone = false;
  function done(error: unknown) {
    if (isDone) return;
    isDone = true;
    noteError(stream, error);
    mark(stream, 'closed');
    if (typeof callback === 'function') callback(error);
    tick(() => {
      if (error) emitError(stream, error);
      mark(stream, 'closeEmitted');
      if (sidesOf(stream).some(side => side.emitClose)) stream.emit('close');
    });
  }
  try {
    stream._destroy(reason || null, done);
  } catch (error) {
    done(error);
  }
}

export const lifeMembers = {
  destroy(this: AnyStream, error?: unknown, callback?: Callback): AnyStream {
    if (this.destroyed) {
      if (typeof callback === 'function') callback();
      return this;
    }
    noteError(this, error);
    mark(this, 'destroyed');
    if (sidesOf(this)[0].constructed) tearDown(this, error, callback);
    else this.once(DESTROYED, (failure: unknown) => tearDown(this, failure || error, callback));
    return this;
  },
  [captureRejectionSymbol](this: AnyStream, error: unknown): void {
    this.destroy(error);
  },
  /** A socket that connects again starts over by this. */
  _undestroy(this: AnyStream): void {
    const [output, input] = [this._readableState, this._writableState];
    const fresh = { destroyed: false, closed: false, closeEmitted: false, errored: null, errorEmitted: false };
    for (const side of sidesOf(this)) Object.assign(side, fresh, { constructed: true });
    if (output) [output.reading, output.ended, output.endEmitted] = [false, !output.readable, !output.readable];
    if (input) input.finalCalled = input.prefinished = false;
    if (input) input.ending = input.ended = input.finished = input.writable === false;
  },
  _destroy: (error: unknown, callback: Callback) => callback(error),
  get destroyed(): boolean {
    return sidesOf(this).some(side => side.destroyed);
  },
  set destroyed(value: boolean) {
    for (const side of sidesOf(this)) side.destroyed = value;
  },
  get closed(): boolean {
    return sidesOf(this).some(side => side.closed);
  },
  get errored(): unknown {
    return sidesOf(this).at(-1)?.errored ?? null;
  },
};

/** With `isSync`, the caller is still on the stack, and must not hear of the error yet. */
export function fail(stream: AnyStream, error: unknown, isSync = false): void {
  if (stream.destroyed) return;
  if (sidesOf(stream).some(side => side.autoDestroy)) return void stream.destroy(error);
  if (!error) return;
  noteError(stream, error);
  if (isSync) tick(emitError, stream, error);
  else emitError(stream, error);
}

/** Takes the `methods` that the options give, and calls `whenReady` once any `_construct` has called back. */
export function begin(stream: AnyStream, options: Options | undefined, methods: string[], whenReady: () => void): void {
  for (const name of [...methods, 'destroy', 'construct']) {
    if (typeof options?.[name] === 'function') stream[`_${name}`] = options[name];
  }
  Stream.call(stream, options);
  if (options?.signal) addAbortSignal(options.signal, stream);
  if (typeof stream._construct !== 'function') return;
  for (const side of sidesOf(stream)) side.constructed = false;
  stream.once(CONSTRUCTED, whenReady);
  let isDone = false;
  function done(error: unknown) {
    if (isDone) return fail(stream, error ?? calledTwice());
    isDone = true;
    mark(stream, 'constructed');
    if (stream.destroyed) stream.emit(DESTROYED, error);
    else if (error) fail(stream, error, true);
    else stream.emit(CONSTRUCTED);
  }
  tick(() => {
    try {
      stream._construct((error: unknown) => tick(done, error));
    } catch (error) {
      tick(done, error);
    }
  });
}

export function addAbortSignal(signal: AbortSignal, stream: AnyStream): AnyStream {
  requireSignal(signal, 'signal');
  const abort = () => stream.destroy(new AbortError(signal));
  if (signal.aborted) abort();
  // Node waits for the stream's end with `finished`, whose listener takes any error.
  else stream.once('close', onAbort(signal, abort)).on('error', () => {});
  return stream;
}

/** Ends a stream of any kind that its consumer has given up. One that is not done gets an error. */
export function abandon(stream: AnyStream, error?: unknown): void {
  if (!stream || isDestroyed(stream)) return;
  if (!error && (!isStream(stream) || isReadable(stream) || isWritable(stream))) error = new AbortError();
  const isOfServer = typeof stream._dumped === 'boolean' && stream.req?.upgradeOrConnect === undefined;
  const request = isOfServer ? undefined : [stream, stream.req].find(isRequest);
  // The response may still need the connection.
  if (isOfServer) stream.socket = null;
  if (request) request.abort();
  else if (typeof stream.destroy === 'function') stream.destroy(error);
  else if (typeof stream.close === 'function') stream.close();
  else if (error) tick(() => (stream.emit('error', error), tick(() => stream.emit('close'))));
  else tick(() => stream.emit('close'));
  if (!stream.destroyed) stream[DESTROYED_MARK] = true;
}

/** Even for an emitter that has no `prependListener`. */
export function listenFirst(emitter: AnyStream, name: string, listener: Callback): void {
  if (typeof emitter.prependListener === 'function') emitter.prependListener(name, listener);
  else if (emitter._events?.[name]) emitter._events[name] = [listener, emitter._events[name]].flat();
  else emitter.on(name, listener);
}
