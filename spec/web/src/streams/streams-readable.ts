// A readable stream, its reader and its default controller, as no program sees them.
// https://streams.spec.whatwg.org/#rs-all-abstract-ops

import { type Algorithm, DONE, Deferred, ONE, Queue, type Settled, type Strategy } from './streams-basics.ts';
import {
  type Outcome,
  citeStreams,
  invalidState,
  nothing,
  react,
  rejected,
  resolved,
  then,
  upon,
} from './streams-basics.ts';

export interface ReadRequest {
  chunk(chunk: any): void;
  /** A read into a buffer gets that back, unless the stream was cancelled. */
  close(chunk?: any): void;
  error(error: unknown): void;
}

export interface Source {
  /** Without one, the stream has started already. */
  start?: () => Settled;
  pull: () => Outcome;
  cancel: Algorithm;
  /** Somebody wants to hear of the stream's end, whether or not they read. */
  watch?: () => void;
}

export const NO_SOURCE: Source = { pull: DONE, cancel: DONE };

export class Readable {
  face?: object;
  state: 'readable' | 'closed' | 'errored' = 'readable';
  storedError: unknown;
  isDisturbed = false;
  reader?: Reader;
  controller!: Controller;
  /** The host's record of a body, if that is where its bytes come from. */
  body?: object;
  /** Tells the source of a body that nobody will see its chunks one by one. */
  onReadWhole?: () => void;
  /** For Node's `finished`, which takes no lock. */
  ended?: Deferred;

  get waitingReads(): number {
    return this.reader?.requests.length ?? 0;
  }

  cancel(reason: unknown): Settled {
    this.isDisturbed = true;
    if (this.state === 'closed') return resolved();
    if (this.state === 'errored') return rejected(this.storedError);
    this.close();
    for (const request of this.reader?.takeRequests() ?? []) request.close();
    return react(this.controller.cancel(reason), nothing);
  }

  close(): void {
    const { reader } = this;
    this.state = 'closed';
    this.ended?.resolve();
    reader?.closed.resolve();
    if (reader && !reader.bringsBuffers) for (const request of reader.takeRequests()) request.close();
  }

  error(error: unknown): void {
    this.state = 'errored';
    this.storedError = error;
    this.ended?.fail(error);
    this.reader?.closed.fail(error);
    for (const request of this.reader?.takeRequests() ?? []) request.error(error);
  }
}

export class Reader {
  stream?: Readable;
  closed = new Deferred();
  requests: ReadRequest[] = [];
  bringsBuffers: boolean;
  /** Whether it is that of an async iterator. */
  iterates = false;

  constructor(stream: Readable, bringsBuffers = false) {
    if (stream.reader) {
      const fault = 'constructor can only accept readable streams that are not yet locked to a reader';
      const words = `Failed to execute 'getReader' on 'ReadableStream': ReadableStreamDefaultReader ${fault}`;
      throw invalidState(words, 'ReadableStream is locked');
    }
    this.bringsBuffers = bringsBuffers;
    this.stream = stream;
    stream.reader = this;
    if (stream.state === 'closed') this.closed.resolve();
    else if (stream.state === 'errored') this.closed.fail(stream.storedError);
  }

  takeRequests(): ReadRequest[] {
    return this.requests.splice(0);
  }

  /** For the program. */
  whenClosed(): Settled {
    this.stream?.controller.source.watch?.();
    return this.closed.promise;
  }

  read(request: ReadRequest): void {
    const stream = this.stream!;
    citeStreams('stream-steps');
    stream.isDisturbed = true;
    if (stream.state === 'closed') request.close();
    else if (stream.state === 'errored') request.error(stream.storedError);
    else stream.controller.serve(request);
  }

  release(): void {
    const stream = this.stream!;
    const released = () => invalidState('Releasing Default reader', 'Releasing reader');
    this.closed = this.closed.fail(released());
    stream.controller.release();
    stream.reader = this.stream = undefined;
    const error = this.requests.length > 0 && released();
    for (const request of this.takeRequests()) request.error(error);
  }
}

/** What both kinds share, which is mostly when to pull. */
export abstract class Controller {
  face?: object;
  stream: Readable;
  source = NO_SOURCE;
  mark: number;
  hasStarted = false;
  isClosing = false;
  #isPulling = false;
  #pullsAgain = false;

  abstract get queued(): number;
  abstract clearQueue(): void;
  /** Answers a read of a stream that is readable, or has it wait. */
  abstract serve(request: ReadRequest): void;
  abstract enqueue(chunk: any): void;
  abstract close(): void;

  constructor(stream: Readable, mark: number) {
    this.stream = stream;
    this.mark = mark;
    stream.controller = this;
  }

  begin(source: Source): this {
    const { start } = source;
    this.source = source;
    source.start = undefined;
    const started = () => {
      this.hasStarted = true;
      this.pullIfNeeded();
    };
    if (start) then(start(), started, error => this.error(error));
    else this.hasStarted = true;
    return this;
  }

  get desiredSize(): number | null {
    const { state } = this.stream;
    return state === 'errored' ? null : state === 'closed' ? 0 : this.mark - this.queued;
  }

  get isOpen(): boolean {
    return !this.isClosing && this.stream.state === 'readable';
  }

  get wantsMore(): boolean {
    return this.isOpen && this.hasStarted && (this.stream.waitingReads > 0 || this.mark > this.queued);
  }

  pullIfNeeded(): void {
    if (!this.wantsMore) return;
    if (this.#isPulling) return void (this.#pullsAgain = true);
    this.#isPulling = true;
    const pulled = () => {
      const again = this.#pullsAgain;
      this.#isPulling = this.#pullsAgain = false;
      if (again) this.pullIfNeeded();
    };
    upon(this.source.pull(), pulled, error => this.error(error));
  }

  finish(): void {
    this.source = NO_SOURCE;
    this.stream.close();
  }

  error(error: unknown): void {
    if (this.stream.state !== 'readable') return;
    this.clearQueue();
    this.source = NO_SOURCE;
    this.stream.error(error);
  }

  cancel(reason: unknown): Settled {
    this.clearQueue();
    const result = this.source.cancel(reason);
    this.source = NO_SOURCE;
    return result;
  }

  /** The reader lets go. */
  release(): void {}
}

export class DefaultController extends Controller {
  queue = new Queue();
  #size: Strategy['size'];

  constructor(stream: Readable, { mark, size }: Strategy = { mark: 1, size: ONE }) {
    super(stream, mark);
    this.#size = size;
  }

  get queued(): number {
    return this.queue.total;
  }

  clearQueue(): void {
    this.queue = new Queue();
  }

  serve(request: ReadRequest): void {
    if (this.queue.entries.length === 0) {
      this.stream.reader!.requests.push(request);
      return this.pullIfNeeded();
    }
    const chunk = this.take();
    this.pullIfNeeded();
    request.chunk(chunk);
  }

  take(): unknown {
    const chunk = this.queue.take();
    if (this.isClosing && this.queue.entries.length === 0) this.finish();
    return chunk;
  }

  enqueue(chunk: unknown): void {
    if (!this.isOpen) return;
    try {
      if (this.stream.waitingReads > 0) this.stream.reader!.requests.shift()!.chunk(chunk);
      else {
        // The program's function may replace the queue.
        const size = this.#size(chunk);
        this.queue.add(chunk, size);
      }
    } catch (error) {
      this.error(error);
      throw error;
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.isOpen) return;
    this.isClosing = true;
    if (this.queue.entries.length === 0) this.finish();
  }
}
