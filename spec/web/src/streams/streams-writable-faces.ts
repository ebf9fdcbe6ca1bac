// The interfaces of writable streams. https://streams.spec.whatwg.org/#ws

import { RangeError, TypeError, algorithm, apply, awaited, failedTo, innerOf, isNode } from './streams-basics.ts';
import { invalidState, isObject } from './streams-basics.ts';
import { callback, construct, defineInterface, dictionary, faceOf, givenStrategy } from './streams-faces.ts';
import { illegalConstructor, newFaceOf, strategyOf, unwrapper, within } from './streams-faces.ts';
import { Writable, Writer, writerReleased } from './streams-writable.ts';

const STREAM = 'WritableStream';
const [WRITER, CONTROLLER] = ['WritableStreamDefaultWriter', 'WritableStreamDefaultController'];

export const writableOf = unwrapper<Writable>(STREAM);
export const faceOfWritable = (stream: Writable): object => faceOf(stream, STREAM);
const writerOf = unwrapper<Writer>(WRITER);
const controllerOf = unwrapper<Writable>(CONTROLLER);

function unlocked(stream: Writable, method: string): Writable {
  if (!stream.writer) return stream;
  throw invalidState(failedTo(method, STREAM, `Cannot ${method} a locked stream`), 'WritableStream is locked');
}

export class WritableStream {
  constructor(sink: unknown = undefined, strategy: unknown = undefined) {
    if (sink !== undefined && !isObject(sink)) throw new TypeError('The underlying sink is not an object');
    const [given, members] = [givenStrategy(strategy), dictionary(sink)];
    const [abort, close, start] = ['abort', 'close', 'start'].map(name => callback(members, name));
    const [{ type }, write] = [members, callback(members, 'write')];
    if (type !== undefined) throw new RangeError('A writable stream takes no `type`');

    const stream = new Writable(strategyOf(given, 1));
    const [made, face] = [(stream.face = construct(this, STREAM, stream)), newFaceOf(stream, CONTROLLER)];
    stream.begin({
      start: () => awaited('start', start && apply(start, sink, [face])),
      write: algorithm('write', sink, write, face),
      close: algorithm('close', sink, close),
      abort: algorithm('abort', sink, abort),
    });
    return made;
  }

  get locked() {
    return writableOf(this).writer !== undefined;
  }

  abort(reason: unknown = undefined) {
    return within(writableOf, this, stream => unlocked(stream, 'abort').abort(reason));
  }

  close() {
    return within(writableOf, this, stream => unlocked(stream, 'close').close());
  }

  getWriter() {
    return newFaceOf(new Writer(writableOf(this)), WRITER);
  }
}

function heldBy({ stream }: Writer, use: string): Writable {
  if (!stream) throw writerReleased(use);
  return stream;
}

export class WritableStreamDefaultWriter {
  constructor(stream: unknown) {
    return construct(this, WRITER, new Writer(writableOf(stream)));
  }

  get closed() {
    return within(writerOf, this, writer => writer.closed.promise);
  }

  get desiredSize() {
    return heldBy(writerOf(this), 'used to get the desiredSize').desiredSize;
  }

  get ready() {
    return within(writerOf, this, writer => writer.ready.promise);
  }

  abort(reason: unknown = undefined) {
    return within(writerOf, this, writer => heldBy(writer, 'aborted').abort(reason));
  }

  close() {
    return within(writerOf, this, writer => heldBy(writer, 'closed').close());
  }

  releaseLock() {
    if (writerOf(this).stream) writerOf(this).release();
  }

  write(chunk: unknown = undefined) {
    if (isNode) innerOf<Writer>(this, WRITER)?.stream?.assertSize();
    return within(writerOf, this, writer => (heldBy(writer, 'written to'), writer.write(chunk)));
  }
}

export class WritableStreamDefaultController {
  constructor() {
    illegalConstructor();
  }

  get signal() {
    return controllerOf(this).aborter.signal;
  }

  error(error: unknown = undefined) {
    controllerOf(this).error(error);
  }
}

defineInterface(WritableStream, 'locked state');
for (const Class of [WritableStreamDefaultWriter, WritableStreamDefaultController]) defineInterface(Class);
