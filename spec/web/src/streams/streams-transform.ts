// A transform stream with its controller, as no program sees them.
// https://streams.spec.whatwg.org/#ts-all-abstract-ops

import { type Algorithm, DONE, Deferred, ONE, type Outcome, type Settled, type Step } from './streams-basics.ts';
import { type Strategy, failedTo, follows, invalidState, isNode, isNode26 } from './streams-basics.ts';
import { promised, rejected, resolved, then } from './streams-basics.ts';
import { DefaultController, Readable } from './streams-readable.ts';
import { Writable } from './streams-writable.ts';

export interface Transformer {
  transform: Algorithm;
  flush: Algorithm;
  cancel: Algorithm;
}

const NO_TRANSFORMER: Transformer = { transform: DONE, flush: DONE, cancel: DONE };

/** The browsers never call a transformer's `cancel`, and so need not wait for it. */
const lacksCancel = () => follows('chromium') || follows('firefox');

export class Transform {
  readable = new Readable();
  writable: Writable;
  output: DefaultController;
  transformer = NO_TRANSFORMER;
  backpressure = true;
  #change = new Deferred();
  #finished?: Deferred;

  /** Both sides start when `started` is resolved. */
  constructor(started: Deferred, input: Strategy = { mark: 1, size: ONE }, output: Strategy = { mark: 0, size: ONE }) {
    const start = () => resolved(started.promise);
    this.writable = new Writable(input).begin({
      start,
      write: chunk => this.#write(chunk),
      close: () => this.#close(),
      abort: reason => this.#abort(reason),
    });
    this.output = new DefaultController(this.readable, output).begin({
      start,
      pull: () => (this.#setBackpressure(false), this.#change.promise),
      cancel: reason => this.#cancel(reason),
    });
  }

  /** One whose steps are the host's, and so need not wait. */
  static of(transform: (chunk: unknown, output: Transform) => void, flush: (output: Transform) => void): Transform {
    const started = new Deferred();
    const stream = new Transform(started);
    stream.transformer = {
      transform: chunk => promised(() => resolved(transform(chunk, stream))),
      flush: () => promised(() => resolved(flush(stream))),
      cancel: DONE,
    };
    started.resolve();
    return stream;
  }

  #setBackpressure(isFull: boolean): void {
    this.#change.resolve();
    this.#change = new Deferred();
    this.backpressure = isFull;
  }

  enqueue(chunk: unknown): void {
    if (!this.output.isOpen) {
      const fault = `Cannot enqueue a chunk into ${this.readable.state === 'errored' ? 'an errored' : 'a closed'} readable stream`;
      throw invalidState(failedTo('enqueue', 'TransformStreamDefaultController', fault), 'Unable to enqueue');
    }
    try {
      this.output.enqueue(chunk);
    } catch (error) {
      this.#stopInput(error);
      throw this.readable.storedError;
    }
    if (!this.output.wantsMore && !this.backpressure) this.#setBackpressure(true);
  }

  error(error: unknown): void {
    this.output.error(error);
    this.#stopInput(error);
  }

  terminate(): void {
    this.output.close();
    this.#stopInput(invalidState('The transform stream has been terminated', 'TransformStream has been terminated'));
  }

  #stopInput(error: unknown): void {
    this.transformer = NO_TRANSFORMER;
    this.writable.error(error);
    if (this.backpressure) this.#setBackpressure(false);
  }

  #write(chunk: unknown): Outcome {
    if (!this.backpressure) return this.#transform(chunk);
    const resume = () => {
      if (this.writable.state !== 'erroring') return this.#transform(chunk);
      if (follows('chromium')) return rejected(this.writable.storedError);
      throw this.writable.storedError;
    };
    if (!isNode26()) return then(this.#change.promise, resume);
    // Node 26 has the write end with the transform's own promise, and none around it.
    const change = this.#change.promise;
    return (written, failed) => void then(change, () => void then(promised(resume), written, failed));
  }

  #transform(chunk: unknown): Settled {
    // A chunk can come between a cancel and the error that follows it. Node 20 then calls a function that it has dropped.
    const isDropped = isNode && this.transformer === NO_TRANSFORMER;
    if (isDropped && isNode26()) return resolved();
    if (isDropped) {
      const error = new TypeError('controller[kState].transformAlgorithm is not a function');
      return (this.error(error), rejected(error));
    }
    return then(this.transformer.transform(chunk), undefined, error => {
      this.error(error);
      throw error;
    });
  }

  /** Only the first of closing, aborting and cancelling reaches the transformer. */
  #finish(last: Algorithm, given: unknown[], other: Readable | Writable, succeed: () => void, fail: Step): Settled {
    if (this.#finished) return this.#finished.promise;
    const finished = (this.#finished = new Deferred());
    const result = last(...given);
    this.transformer = NO_TRANSFORMER;
    then(
      result,
      () => void (other.state === 'errored' ? finished.reject(other.storedError) : (succeed(), finished.resolve())),
      error => void (fail(error), finished.reject(error)),
    );
    return finished.promise;
  }

  #close(): Settled {
    const [{ flush }, fail] = [this.transformer, (error: unknown) => this.output.error(error)];
    if (!lacksCancel()) return this.#finish(flush, [], this.readable, () => this.output.close(), fail);
    const result = flush();
    this.transformer = NO_TRANSFORMER;
    const flushed = () => {
      if (this.readable.state === 'errored') throw this.readable.storedError;
      this.output.close();
    };
    return then(result, flushed, error => {
      this.error(error);
      throw this.readable.storedError;
    });
  }

  #abort(reason: unknown): Settled {
    if (lacksCancel()) return resolved(this.error(reason));
    const fail = (error: unknown) => this.output.error(error);
    const result = this.#finish(this.transformer.cancel, [reason], this.readable, () => fail(reason), fail);
    // Node's is an async function.
    return isNode ? resolved(result) : result;
  }

  #cancel(reason: unknown): Settled {
    const stop = (error: unknown) => this.#stopInput(error);
    if (lacksCancel()) return resolved(stop(reason));
    return this.#finish(this.transformer.cancel, [reason], this.writable, () => stop(reason), stop);
  }
}
