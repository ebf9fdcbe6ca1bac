// `stream-pipe`. The standard says what a pipe must achieve, and leaves its steps to each engine. The text's pipe is
// therefore given Chromium's. https://streams.spec.whatwg.org/#readable-stream-pipe-to

import { assume } from '../scripted/primitives.ts';
import { Deferred, Promise, type Settled, abortReason, citeStreams, delayed, follows } from './streams-basics.ts';
import { invalidState, isNode, markHandled, nothing, onAbort, rejected, resolved } from './streams-basics.ts';
import { soon, then } from './streams-basics.ts';
import { DefaultController, type Readable, Reader } from './streams-readable.ts';
import { type Writable, Writer } from './streams-writable.ts';

export interface PipeOptions {
  preventAbort?: boolean;
  preventCancel?: boolean;
  preventClose?: boolean;
  signal?: AbortSignal;
}

type Action = (() => Settled) | undefined;
/** Undefined is an error like any other, so it comes in a list. */
type Failure = [] | [unknown];

const all = Promise.all.bind(Promise);

/** What all engines do alike. */
abstract class Pipe {
  source: Readable;
  target: Writable;
  reader: Reader;
  writer: Writer;
  isShuttingDown = false;
  #options: PipeOptions;
  #done = new Deferred();
  #unwatch = nothing;

  abstract start(): void;
  /** Calls `finalize` after the writes that are left, and then the action. */
  abstract windDown(action: Action, failure: Failure): void;

  constructor(source: Readable, target: Writable, options: PipeOptions) {
    [this.source, this.target, this.#options] = [source, target, options];
    [this.reader, this.writer] = [new Reader(source), new Writer(target)];
    source.isDisturbed = true;
  }

  run(): Settled {
    const { signal } = this.#options;
    const aborted = signal && abortReason(signal);
    if (signal && !aborted) this.#unwatch = onAbort(signal, reason => this.#abort(reason));
    if (aborted) this.#abort(aborted[0]);
    else this.start();
    return this.#done.promise;
  }

  #shutDown(action: Action | false, ...failure: Failure): void {
    if (this.isShuttingDown) return;
    this.isShuttingDown = true;
    this.windDown(action || undefined, failure);
  }

  #abort(reason: unknown): void {
    const { source, target } = this;
    const abortBoth = () => {
      const actions: (Settled | false)[] = [];
      if (!this.#options.preventAbort) actions.push(target.state === 'writable' && target.abort(reason));
      if (!this.#options.preventCancel) actions.push(source.state === 'readable' && source.cancel(reason));
      return this.all(actions);
    };
    this.#shutDown(abortBoth, reason);
  }

  /** False stands for an action that was not needed. */
  all(actions: (Settled | false)[]): Settled {
    return all(actions.filter(action => action !== false));
  }

  sourceErrored = (error: unknown) =>
    this.#shutDown(!this.#options.preventAbort && (() => this.target.abort(error)), error);

  targetErrored = (error: unknown) =>
    this.#shutDown(!this.#options.preventCancel && (() => this.source.cancel(error)), error);

  sourceClosed = () => this.#shutDown(!this.#options.preventClose && (() => this.#closeTarget()));

  #closeTarget(): Settled {
    const { target } = this;
    if (target.isClosing || target.state === 'closed') return resolved();
    return target.state === 'errored' ? rejected(target.storedError) : target.close();
  }

  checkTarget(): void {
    if (this.target.isClosing || this.target.state === 'closed')
      this.targetErrored(invalidState('Destination stream closed', 'Destination WritableStream is closed'));
  }

  finalizeAfter(result: Settled, failure: Failure): void {
    then(
      result,
      () => this.finalize(failure),
      error => this.finalize([error]),
    );
  }

  finalize(failure: Failure): void {
    this.writer.release();
    this.reader.release();
    this.#unwatch();
    if (failure.length > 0) this.#done.reject(failure[0]);
    else this.#done.resolve();
  }

  act(action: Action, failure: Failure): void {
    if (action) this.finalizeAfter(action(), failure);
    else this.finalize(failure);
  }
}

abstract class OfBrowser extends Pipe {
  lastWrite?: Settled;

  abstract read(): void;
  abstract readerClosed(): void;

  start(): void {
    const { source, target } = this;
    if (source.state === 'errored') this.sourceErrored(source.storedError);
    else if (target.state === 'errored') this.targetErrored(target.storedError);
    else if (source.state === 'closed') this.sourceClosed();
    else this.checkTarget();
    if (this.isShuttingDown) return;
    then(this.reader.closed.promise, () => this.readerClosed(), this.sourceErrored);
    then(this.writer.closed.promise, undefined, this.targetErrored);
    this.step();
  }

  step(): void {
    const room = this.target.desiredSize;
    if (this.isShuttingDown || room === null) return;
    if (room > 0) return this.read();
    then(this.writer.ready.promise, () => this.step(), this instanceof OfFirefox ? nothing : this.targetErrored);
  }
}

class OfChromium extends OfBrowser {
  #isReading = false;

  read(): void {
    this.#isReading = true;
    const chunk = (chunk: unknown) => soon(() => this.#write(chunk));
    this.reader.read({ chunk, close: this.sourceClosed, error: this.sourceErrored });
  }

  readerClosed(): void {
    if (!this.#isReading) this.sourceClosed();
  }

  #write(chunk: unknown): void {
    this.#isReading = false;
    if (this.isShuttingDown) return;
    this.lastWrite = this.writer.write(chunk);
    then(this.lastWrite, undefined, this.targetErrored);
    this.step();
  }

  windDown(action: Action, failure: Failure): void {
    const act = () => this.act(action, failure);
    if (!this.target.isOpen) return act();
    const written = this.lastWrite ? then(this.lastWrite, undefined, nothing) : resolved();
    if (action) this.finalizeAfter(then(written, action), failure);
    else then(written, act);
  }
}

/** It learns of the source's end only from the reader's promise. */
class OfFirefox extends OfBrowser {
  read(): void {
    const write = (chunk: unknown) => {
      if (!this.writer.stream) return undefined;
      const written = this.writer.write(chunk);
      this.step();
      return written;
    };
    const chunk = (chunk: unknown) => {
      if (this.isShuttingDown) return;
      this.lastWrite = then(resolved(), () => write(chunk));
      then(this.lastWrite, undefined, this.targetErrored);
    };
    this.reader.read({ chunk, close: nothing, error: nothing });
  }

  readerClosed(): void {
    this.sourceClosed();
  }

  windDown(action: Action, failure: Failure): void {
    const act = () => this.act(action, failure);
    if (this.target.isOpen && this.lastWrite) then(this.lastWrite, act, act);
    else act();
  }
}

abstract class OfNode extends Pipe {
  abstract pump(): void;
  abstract written(): Settled;

  start(): void {
    const { source, target } = this;
    this.pump();
    const [read, write] = [this.reader.closed.promise, this.writer.closed.promise];
    if (source.state === 'errored') this.sourceErrored(source.storedError);
    else then(read, undefined, this.sourceErrored);
    if (target.state === 'errored') this.targetErrored(target.storedError);
    else then(write, undefined, this.targetErrored);
    if (source.state === 'closed') this.sourceClosed();
    else then(read, this.sourceClosed, nothing);
    this.checkTarget();
  }

  all(actions: (Settled | false)[]): Settled {
    return delayed(all(actions.map(action => delayed(action || resolved(), 1))), 1);
  }

  windDown(action: Action, failure: Failure): void {
    if (!this.target.isOpen) return this.act(action, failure);
    then(
      this.written(),
      () => this.act(action, failure),
      error => this.finalize([error]),
    );
  }
}

class OfNode20 extends OfNode {
  #lastWrite = resolved();

  pump(): void {
    if (this.isShuttingDown) return;
    const read = () => {
      if (!this.reader.stream) return;
      const chunk = (chunk: unknown) => {
        markHandled((this.#lastWrite = this.writer.write(chunk)));
        wasRead.resolve();
      };
      this.reader.read({ chunk, close: nothing, error: nothing });
    };
    // A round is an async function that returns the promise of its read.
    const wasRead = new Deferred();
    const round = () => (read(), wasRead.promise);
    then(then(this.writer.ready.promise, round), () => this.pump(), nothing);
  }

  written(): Settled {
    const [last, done] = [this.#lastWrite, new Deferred()];
    const [resolve, reject] = [() => void done.resolve(), (error: unknown) => void done.reject(error)];
    then(last, () => (last === this.#lastWrite ? resolve() : void then(this.written(), resolve, reject)), reject);
    return done.promise;
  }
}

class OfNode26 extends OfNode {
  #writing = 0;
  #failure: Failure = [];
  #drained?: Deferred;

  #write(chunk: unknown): void {
    if (!this.writer.stream) return;
    this.#writing++;
    const ended = (...failure: Failure) => {
      this.#writing--;
      if (failure.length > 0) this.#failure = failure;
      if (this.#failure.length > 0 && (failure.length > 0 || this.#writing === 0))
        this.#drained?.reject(this.#failure[0]);
      else if (this.#writing === 0) this.#drained?.resolve();
    };
    this.writer.submit(chunk, { resolve: ended, reject: ended });
  }

  pump(): void {
    const { source, target } = this;
    const { controller } = source;
    const pump = () => this.pump();
    if (this.isShuttingDown) return;
    if (target.hasBackpressure) return void (this.writer.onRoom = pump);
    if (source.state !== 'readable' || !(controller instanceof DefaultController && controller.queue.entries.length)) {
      const chunk = (chunk: unknown) => soon(() => (this.#write(chunk), pump()));
      return this.reader.read({ chunk, close: nothing, error: nothing });
    }
    // What is queued goes over at once, as far as there is room.
    do {
      if (this.isShuttingDown) return;
      this.#write(controller.take());
    } while (controller.queue.entries.length > 0 && !target.hasBackpressure && target.isOpen);
    controller.pullIfNeeded();
    if (controller.stream.state === 'closed') return;
    if (target.hasBackpressure) this.writer.onRoom = pump;
    else soon(pump);
  }

  written(): Settled {
    if (this.#writing > 0) return (this.#drained = new Deferred()).promise;
    return this.#failure.length > 0 ? rejected(this.#failure[0]) : resolved();
  }
}

export function pipe(source: Readable, target: Writable, options: PipeOptions): Settled {
  const Kind = isNode ? (follows('node-20') ? OfNode20 : OfNode26) : follows('firefox') ? OfFirefox : OfChromium;
  citeStreams('stream-pipe');
  assume('A pipe takes the microtasks that were measured in an engine. The standard leaves their number open.');
  return new Kind(source, target, options).run();
}
