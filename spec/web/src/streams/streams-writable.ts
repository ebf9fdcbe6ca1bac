// A writable stream with its controller, and its writer, as no program sees them.
// https://streams.spec.whatwg.org/#ws-all-abstract-ops

import { type Algorithm, DONE, Deferred, ONE, Queue, type Settled, type Strategy } from './streams-basics.ts';
import {
  type Outcome,
  apply,
  citeStreams,
  follows,
  invalidState,
  rejected,
  resolved,
  then,
  upon,
} from './streams-basics.ts';

const { AbortController } = globalThis;
const { abort } = AbortController.prototype;

export interface Sink {
  start?: () => Settled;
  write: (chunk: unknown) => Outcome;
  close: Algorithm;
  abort: Algorithm;
}

/** Who hears how a write has ended. */
export interface WriteRequest {
  resolve(): void;
  reject(error: unknown): void;
}

const NO_SINK: Sink = { write: DONE, close: DONE, abort: DONE };
/** In the queue, behind the last chunk. */
const CLOSE = {};

export class Writable {
  face?: object;
  state: 'writable' | 'erroring' | 'errored' | 'closed' = 'writable';
  storedError: unknown;
  writer?: Writer;
  hasBackpressure: boolean;
  /** For Node's `finished`, which takes no lock. */
  ended?: Deferred;
  aborter = new AbortController();

  #sink = NO_SINK;
  #mark: number;
  #size: Strategy['size'];
  #queue = new Queue();
  #hasStarted = false;
  #writes: WriteRequest[] = [];
  #closing?: Deferred;
  /** What the sink is busy with. */
  #inFlight?: WriteRequest;
  #abort?: { done: Deferred; reason: unknown; isTooLate: boolean };

  constructor({ mark, size }: Strategy) {
    [this.#mark, this.#size, this.hasBackpressure] = [mark, size, mark <= 0];
  }

  begin(sink: Sink): this {
    const { start } = sink;
    this.#sink = sink;
    sink.start = undefined;
    then(
      start!(),
      () => ((this.#hasStarted = true), this.#advance()),
      error => ((this.#hasStarted = true), this.#fail(error)),
    );
    return this;
  }

  get isClosing(): boolean {
    return this.#closing !== undefined;
  }

  get isOpen(): boolean {
    return this.state === 'writable' && !this.isClosing;
  }

  get isOver(): boolean {
    return this.state === 'closed' || this.state === 'errored';
  }

  get desiredSize(): number | null {
    return this.state === 'writable' ? this.#mark - this.#queue.total : this.state === 'closed' ? 0 : null;
  }

  #dropSink(): void {
    [this.#sink, this.#size] = [NO_SINK, ONE];
  }

  abort(reason: unknown): Settled {
    if (!this.isOver) apply(abort, this.aborter, [reason]);
    // A listener may have changed the state.
    if (this.isOver) return resolved();
    if (this.#abort) return this.#abort.done.promise;
    const [done, isTooLate] = [new Deferred(), this.state === 'erroring'];
    this.#abort = { done, reason: isTooLate ? undefined : reason, isTooLate };
    if (!isTooLate) this.#startErroring(reason);
    return done.promise;
  }

  close(): Settled {
    if (this.isOver || this.isClosing) {
      const state = this.isOver ? this.state.toUpperCase() : 'closing';
      return rejected(invalidState(`Cannot close a ${state} writable stream`, 'WritableStream is closed'));
    }
    const { promise } = (this.#closing = new Deferred());
    if (this.hasBackpressure && this.state === 'writable') this.writer?.ready.resolve();
    this.#queue.add(CLOSE, 0);
    this.#advance();
    return promise;
  }

  /** The controller's `error`. */
  error(error: unknown): void {
    if (this.state !== 'writable') return;
    this.#dropSink();
    this.#startErroring(error);
  }

  /** Node fails an assertion of its own if a chunk comes once the sink has been told to close. */
  assertSize(): void {
    if (this.#sink !== NO_SINK || !(this.state === 'writable' || (this.state === 'closed' && follows('node-20'))))
      return;
    const message = 'This is caused by either a bug in Node.js or incorrect usage of Node.js internals.';
    throw Object.assign(new Error(message), { code: 'ERR_INTERNAL_ASSERTION' });
  }

  sizeOf(chunk: unknown): number {
    try {
      return this.#size(chunk);
    } catch (error) {
      this.error(error);
      return 1;
    }
  }

  write(chunk: unknown, size: number, request: WriteRequest): void {
    this.#writes.push(request);
    try {
      this.#queue.add(chunk, size);
    } catch (error) {
      return this.error(error);
    }
    this.#updateBackpressure();
    this.#advance();
  }

  #updateBackpressure(): void {
    const [isFull, { writer }] = [this.#mark <= this.#queue.total, this];
    if (!this.isOpen || isFull === this.hasBackpressure) return;
    this.hasBackpressure = isFull;
    if (!writer) return;
    if (isFull) writer.ready = new Deferred();
    else writer.relieve();
  }

  #advance(): void {
    if (!this.#hasStarted || this.#inFlight) return;
    if (this.state === 'erroring') return this.#finishErroring();
    const [next] = this.#queue.entries;
    if (next?.chunk === CLOSE) this.#closeSink();
    else if (next) this.#writeToSink(next.chunk);
  }

  #writeToSink(chunk: unknown): void {
    const request = (this.#inFlight = this.#writes.shift()!);
    const written = () => {
      request.resolve();
      this.#inFlight = undefined;
      this.#queue.take();
      this.#updateBackpressure();
      this.#advance();
    };
    const failed = (error: unknown) => {
      if (this.state === 'writable') this.#dropSink();
      request.reject(error);
      this.#inFlight = undefined;
      this.#fail(error);
    };
    upon(this.#sink.write(chunk), written, failed);
  }

  #closeSink(): void {
    const request = (this.#inFlight = this.#closing!);
    this.#queue.take();
    const result = this.#sink.close();
    this.#dropSink();
    const closed = () => {
      request.resolve();
      this.#abort?.done.resolve();
      this.#inFlight = this.#closing = this.#abort = this.storedError = undefined;
      this.state = 'closed';
      this.writer?.closed.resolve();
      this.ended?.resolve();
    };
    const failed = (error: unknown) => {
      request.reject(error);
      this.#abort?.done.reject(error);
      this.#inFlight = this.#closing = this.#abort = undefined;
      this.#fail(error);
    };
    then(result, closed, failed);
  }

  #fail(error: unknown): void {
    if (this.state === 'writable') this.#startErroring(error);
    else this.#finishErroring();
  }

  #startErroring(error: unknown): void {
    this.state = 'erroring';
    this.storedError = error;
    if (this.writer) this.writer.ready = this.writer.ready.fail(error);
    if (this.#hasStarted && !this.#inFlight) this.#finishErroring();
  }

  #finishErroring(): void {
    const [error, request] = [this.storedError, this.#abort];
    this.state = 'errored';
    this.#queue = new Queue();
    this.#abort = undefined;
    for (const write of this.#writes.splice(0)) write.reject(error);
    const announce = () => {
      this.#closing?.reject(error);
      this.#closing = undefined;
      this.ended?.fail(error);
      this.writer?.closed.fail(error);
    };
    if (!request || request.isTooLate) {
      request?.done.reject(error);
      return announce();
    }
    const result = this.#sink.abort(request.reason);
    this.#dropSink();
    then(
      result,
      () => (request.done.resolve(), announce()),
      reason => (request.done.reject(reason), announce()),
    );
  }
}

export const writerReleased = (use: string) =>
  invalidState(`This writable stream writer has been released and cannot be ${use}`, 'Writer has been released');

export class Writer {
  stream?: Writable;
  ready = new Deferred();
  closed = new Deferred();
  /** Node 26's pipe goes on at once when there is room again. */
  onRoom?: () => void;

  constructor(stream: Writable) {
    if (stream.writer) {
      const fault =
        "Failed to execute 'getWriter' on 'WritableStream': Cannot create writer when WritableStream is locked";
      throw invalidState(fault, 'WritableStream is locked');
    }
    this.stream = stream;
    stream.writer = this;
    if (stream.desiredSize === null) this.ready.fail(stream.storedError);
    else if (!stream.isOpen || !stream.hasBackpressure) this.ready.resolve();
    if (stream.state === 'closed') this.closed.resolve();
    else if (stream.state === 'errored') this.closed.fail(stream.storedError);
  }

  relieve(): void {
    const { onRoom } = this;
    this.onRoom = undefined;
    this.ready.resolve();
    onRoom?.();
  }

  write(chunk: unknown): Settled {
    const request = new Deferred();
    this.submit(chunk, request);
    return request.promise;
  }

  submit(chunk: unknown, request: WriteRequest): void {
    const stream = this.stream!;
    citeStreams('stream-steps');
    const size = stream.sizeOf(chunk);
    if (stream !== this.stream) request.reject(writerReleased('written to'));
    else if (stream.isOpen) stream.write(chunk, size, request);
    else if (stream.state === 'errored' || (stream.state === 'erroring' && !stream.isClosing))
      request.reject(stream.storedError);
    else {
      const state = stream.isClosing ? 'closing' : 'CLOSED';
      request.reject(invalidState(`Cannot write to a ${state} writable stream`, 'WritableStream is closed'));
    }
  }

  release(): void {
    const error = writerReleased("used to monitor the stream's state");
    this.ready = this.ready.fail(error);
    this.closed = this.closed.fail(error);
    this.stream = this.stream!.writer = undefined;
  }
}
