// The interfaces of readable streams. https://streams.spec.whatwg.org/#rs

import { brand } from '../scripted/primitives.ts';
import { ArrayBuffer, Deferred, RangeError, type Settled, TypeError, algorithm, apply } from './streams-basics.ts';
import {
  awaited,
  failedTo,
  invalidState,
  isNode,
  isObject,
  markHandled,
  promised,
  resolved,
} from './streams-basics.ts';
import { type ByobRequest, ByteController, type View, elementSize } from './streams-bytes.ts';
import { callback, construct, count, defineInterface, dictionary, faceOf, givenStrategy } from './streams-faces.ts';
import { illegalConstructor, newFaceOf, strategyOf, unwrapper, within } from './streams-faces.ts';
import { StreamIterator, from } from './streams-iterate.ts';
import { type PipeOptions, pipe } from './streams-pipe.ts';
import { type Controller, DefaultController, type ReadRequest, Readable, Reader } from './streams-readable.ts';
import { tee } from './streams-tee.ts';
import { writableOf } from './streams-writable-faces.ts';

const [STREAM, ITERATOR] = ['ReadableStream', 'ReadableStream AsyncIterator'];
const [READER, BYOB_READER] = ['ReadableStreamDefaultReader', 'ReadableStreamBYOBReader'];
const [CONTROLLER, BYTE_CONTROLLER] = ['ReadableStreamDefaultController', 'ReadableByteStreamController'];
const REQUEST = 'ReadableStreamBYOBRequest';

export const readableOf = unwrapper<Readable>(STREAM);
export const faceOfReadable = (stream: Readable): object => faceOf(stream, STREAM);
const [readerOf, byobReaderOf] = [READER, BYOB_READER].map(name => unwrapper<Reader>(name));
const controllerOf = unwrapper<DefaultController>(CONTROLLER);
const byteControllerOf = unwrapper<ByteController>(BYTE_CONTROLLER);
const requestOf = unwrapper<ByobRequest>(REQUEST);
const iteratorOf = unwrapper<StreamIterator>(ITERATOR);
const { isView } = ArrayBuffer;

function unlocked(stream: Readable, method: string, deed: string): Readable {
  if (!stream.reader) return stream;
  throw invalidState(failedTo(method, STREAM, `Cannot ${deed} a locked stream`), 'ReadableStream is locked');
}

function startPipe(method: string, source: Readable, face: unknown, given: unknown): Settled {
  const [target, members] = [writableOf(face), dictionary(given)];
  const { preventAbort, preventCancel, preventClose, signal } = members;
  if (signal !== undefined && brand(signal) !== 'AbortSignal') throw new TypeError('`signal` is not an AbortSignal');
  unlocked(source, method, 'pipe');
  if (target.writer)
    throw invalidState(failedTo(method, STREAM, 'Cannot pipe to a locked stream'), 'The WritableStream is locked');
  return pipe(source, target, { preventAbort, preventCancel, preventClose, signal } as PipeOptions);
}

function newByobReader(stream: Readable): Reader {
  if (!(stream.controller instanceof ByteController)) throw new TypeError('A BYOB reader needs a byte stream');
  return new Reader(stream, true);
}

export class ReadableStream {
  constructor(source: unknown = undefined, strategy: unknown = undefined) {
    if (source !== undefined && !isObject(source)) throw new TypeError('The underlying source is not an object');
    const [given, members] = [givenStrategy(strategy), dictionary(source)];
    const wanted = members.autoAllocateChunkSize;
    const chunkSize = wanted === undefined ? wanted : count(wanted);
    const [cancel, pull, start] = ['cancel', 'pull', 'start'].map(name => callback(members, name));
    const { type } = members;
    if (type !== undefined && `${type}` !== 'bytes') throw new TypeError("A stream's `type` can only be 'bytes'");
    if (type !== undefined && given.size) throw new RangeError('A byte stream takes no `size`');
    if (type !== undefined && chunkSize === 0) throw new TypeError('`autoAllocateChunkSize` must be positive');

    const stream = new Readable();
    const made = (stream.face = construct(this, STREAM, stream));
    const face =
      type === undefined
        ? faceOf(new DefaultController(stream, strategyOf(given, 1)), CONTROLLER)
        : faceOf(new ByteController(stream, strategyOf(given, 0).mark, chunkSize), BYTE_CONTROLLER);
    stream.controller.begin({
      start: () => awaited('start', start && apply(start, source, [face])),
      pull: algorithm('pull', source, pull, face),
      cancel: algorithm('cancel', source, cancel),
    });
    return made;
  }

  static from(iterable: unknown) {
    return faceOfReadable(from(iterable));
  }

  get locked() {
    return readableOf(this).reader !== undefined;
  }

  cancel(reason: unknown = undefined) {
    return within(readableOf, this, stream => unlocked(stream, 'cancel', 'cancel').cancel(reason));
  }

  getReader(options: unknown = undefined) {
    const [stream, { mode }] = [readableOf(this), dictionary(options)];
    if (mode === undefined) return newFaceOf(new Reader(stream), READER);
    if (`${mode}` !== 'byob') throw new TypeError("A reader's `mode` can only be 'byob'");
    return newFaceOf(newByobReader(stream), BYOB_READER);
  }

  pipeThrough(pair: unknown, options: unknown = undefined) {
    const [stream, { readable }] = [readableOf(this), dictionary(pair)];
    readableOf(readable);
    markHandled(startPipe('pipeThrough', stream, dictionary(pair).writable, options));
    return readable;
  }

  pipeTo(target: unknown, options: unknown = undefined) {
    return within(readableOf, this, stream => startPipe('pipeTo', stream, target, options));
  }

  tee() {
    return tee(readableOf(this)).map(faceOfReadable);
  }

  values(options: unknown = undefined) {
    return newFaceOf(new StreamIterator(readableOf(this), Boolean(dictionary(options).preventCancel)), ITERATOR);
  }
}

function heldBy(reader: Reader, method: string, use: string): Readable {
  if (reader.stream) return reader.stream;
  const fault = `This readable stream reader has been released and cannot be used to ${use} its previous owner stream`;
  throw invalidState(failedTo(method, READER, fault), 'The reader is not attached to a stream');
}

function read(start: (request: ReadRequest) => void): Settled {
  const next = new Deferred();
  start({
    chunk: value => next.resolve({ done: false, value }),
    close: value => next.resolve({ done: true, value }),
    error: error => next.reject(error),
  });
  return next.promise;
}

export class ReadableStreamDefaultReader {
  constructor(stream: unknown) {
    return construct(this, READER, new Reader(readableOf(stream)));
  }

  get closed() {
    return within(readerOf, this, reader => reader.whenClosed());
  }

  cancel(reason: unknown = undefined) {
    return within(readerOf, this, reader => heldBy(reader, 'cancel', 'cancel').cancel(reason));
  }

  read() {
    return within(readerOf, this, reader => (heldBy(reader, 'read', 'read from'), read(it => reader.read(it))));
  }

  releaseLock() {
    if (readerOf(this).stream) readerOf(this).release();
  }
}

function requireView(view: unknown, mayBeEmpty = false): View {
  if (!isView(view)) throw new TypeError('The argument is not an ArrayBufferView');
  if (mayBeEmpty ? (view as View).buffer.detached : view.byteLength === 0)
    throw invalidState('The view is empty, or its buffer is detached');
  return view as View;
}

export class ReadableStreamBYOBReader {
  constructor(stream: unknown) {
    return construct(this, BYOB_READER, newByobReader(readableOf(stream)));
  }

  get closed() {
    return within(byobReaderOf, this, reader => reader.whenClosed());
  }

  cancel(reason: unknown = undefined) {
    return within(byobReaderOf, this, reader => heldBy(reader, 'cancel', 'cancel').cancel(reason));
  }

  read(given: unknown, options: unknown = undefined) {
    const result = within(byobReaderOf, this, reader => {
      const [{ min = 1 }, view] = [dictionary(options), requireView(given)];
      const least = count(min);
      if (least === 0) throw new TypeError('`min` must be positive');
      if (least * elementSize(view) > view.byteLength) throw new RangeError('`min` is more than the view holds');
      const controller = heldBy(reader, 'read', 'read from').controller as ByteController;
      return read(request => controller.serveInto(view, least, request));
    });
    // Node's is an async function.
    return isNode ? resolved(result) : result;
  }

  releaseLock() {
    if (byobReaderOf(this).stream) byobReaderOf(this).release();
  }
}

function open<Kind extends Controller>(controller: Kind, method: 'close' | 'enqueue'): Kind {
  if (controller.isOpen) return controller;
  const deed = method === 'close' ? 'close' : 'enqueue a chunk into';
  const what = controller.isClosing
    ? `a readable stream that ${method === 'close' ? 'has already' : 'is closed or has'} been requested to be closed`
    : `${controller.stream.state === 'errored' ? 'an errored' : 'a closed'} readable stream`;
  throw invalidState(failedTo(method, CONTROLLER, `Cannot ${deed} ${what}`), 'Controller is already closed');
}

export class ReadableStreamDefaultController {
  constructor() {
    illegalConstructor();
  }

  get desiredSize() {
    return controllerOf(this).desiredSize;
  }

  close() {
    open(controllerOf(this), 'close').close();
  }

  enqueue(chunk: unknown = undefined) {
    open(controllerOf(this), 'enqueue').enqueue(chunk);
  }

  error(error: unknown = undefined) {
    controllerOf(this).error(error);
  }
}

export class ReadableByteStreamController {
  constructor() {
    illegalConstructor();
  }

  get byobRequest() {
    const request = byteControllerOf(this).byobRequest;
    return request ? faceOf(request, REQUEST) : null;
  }

  get desiredSize() {
    return byteControllerOf(this).desiredSize;
  }

  close() {
    open(byteControllerOf(this), 'close').close();
  }

  enqueue(chunk: unknown) {
    const [controller, view] = [byteControllerOf(this), requireView(chunk)];
    open(controller, 'enqueue').enqueue(view);
  }

  error(error: unknown = undefined) {
    byteControllerOf(this).error(error);
  }
}

function answered({ controller }: ByobRequest): ByteController {
  if (!controller) throw invalidState('This BYOB request has been invalidated');
  return controller;
}

export class ReadableStreamBYOBRequest {
  constructor() {
    illegalConstructor();
  }

  get view() {
    return requestOf(this).view;
  }

  respond(written: unknown) {
    const [request, bytes] = [requestOf(this), count(written)];
    const controller = answered(request);
    requireView(request.view, true);
    controller.respond(bytes);
  }

  respondWithNewView(view: unknown) {
    answered(requestOf(this)).respondWith(requireView(view, true));
  }
}

const iterators = {
  next() {
    return promised(() => iteratorOf(this).next());
  },
  return(value: unknown) {
    return promised(() => iteratorOf(this).return(value));
  },
};
const { getPrototypeOf, setPrototypeOf, defineProperty } = Object;
setPrototypeOf(iterators, getPrototypeOf(getPrototypeOf(async function* () {}).prototype));
defineInterface({ name: ITERATOR, prototype: iterators });

defineInterface(ReadableStream, 'locked state supportsBYOB');
defineProperty(Readable.prototype, 'supportsBYOB', {
  get(this: Readable) {
    return this.controller instanceof ByteController;
  },
});
defineProperty(ReadableStream, 'from', { enumerable: true });
const { values } = ReadableStream.prototype;
defineProperty(ReadableStream.prototype, Symbol.asyncIterator, { value: values, writable: true, configurable: true });
for (const Class of [ReadableStreamDefaultReader, ReadableStreamBYOBReader, ReadableStreamBYOBRequest])
  defineInterface(Class);
for (const Class of [ReadableStreamDefaultController, ReadableByteStreamController]) defineInterface(Class);
