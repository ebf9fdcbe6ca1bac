// `tee`. https://streams.spec.whatwg.org/#readable-stream-tee

import { DONE, Deferred, type Settled, isNode, resolved, soon, then } from './streams-basics.ts';
import { ByteController, type View, copyOf } from './streams-bytes.ts';
import { type Controller, DefaultController, Readable, Reader } from './streams-readable.ts';

declare const process: { nextTick(callback: () => void): void };
const nextTick = isNode ? process.nextTick : undefined;

abstract class Tee<Kind extends Controller> {
  stream: Readable;
  reader!: Reader;
  branches: Kind[];
  isReading = false;
  /** For each branch: whether it pulled during the read, and its reason in a list once it is cancelled. */
  pullsAgain = [false, false];
  reasons: [unknown][] = [];
  #cancelled = new Deferred();

  abstract read(index: number): void;

  constructor(stream: Readable, Branch: new (stream: Readable) => Kind) {
    this.stream = stream;
    const reader = new Reader(stream);
    this.branches = [0, 1].map(index =>
      new Branch(new Readable()).begin({
        start: DONE,
        pull: () => resolved(this.#pull(index)),
        cancel: reason => this.#cancel(index, reason),
      }),
    );
    this.use(reader);
  }

  use(reader: Reader): void {
    this.reader = reader;
    then(reader.closed.promise, undefined, error => {
      if (reader !== this.reader) return;
      for (const branch of this.branches) branch.error(error);
      this.ended();
    });
  }

  /** Those that still want chunks. */
  get live(): Kind[] {
    return this.branches.filter((_, index) => !this.reasons[index]);
  }

  #pull(index: number): void {
    if (this.isReading) return void (this.pullsAgain[index] = true);
    this.isReading = true;
    this.read(index);
  }

  #cancel(index: number, reason: unknown): Settled {
    this.reasons[index] = [reason];
    if (this.live.length === 0) this.#cancelled.resolve(this.stream.cancel(this.reasons.map(([reason]) => reason)));
    return this.#cancelled.promise;
  }

  ended(): void {
    if (this.live.length > 0) this.#cancelled.resolve();
  }

  /** A microtask later, so that an error of the stream reaches the branches first. */
  handOut(steps: () => void): void {
    soon(() => {
      this.pullsAgain = [false, false];
      steps();
      this.isReading = false;
      if (this.pullsAgain.includes(true)) this.#pull(this.pullsAgain.indexOf(true));
    });
  }
}

class DefaultTee extends Tee<DefaultController> {
  read(): void {
    const enqueue = (chunk: unknown) => this.branches.forEach(branch => branch.enqueue(chunk));
    const close = () => {
      this.isReading = false;
      for (const branch of this.branches) branch.close();
      this.ended();
    };
    // Node lets a branch read again at once, and closes them in a tick.
    this.reader.read({
      chunk: chunk =>
        isNode ? soon(() => ((this.isReading = false), enqueue(chunk))) : this.handOut(() => enqueue(chunk)),
      close: nextTick ? () => nextTick(close) : close,
      error: () => (this.isReading = false),
    });
  }
}

/** It reads into the buffer of the branch that asks, if that has one. */
class ByteTee extends Tee<ByteController> {
  read(index: number): void {
    const [asking, other] = [this.branches[index], this.branches[1 - index]];
    const view = asking.byobRequest?.view;
    if (this.reader.bringsBuffers !== Boolean(view)) {
      this.reader.release();
      this.use(new Reader(this.stream, Boolean(view)));
    }
    const [first, second] = view ? [asking, other] : this.branches;
    const chunk = (chunk: View) =>
      this.handOut(() => {
        const copy = copyOf(chunk);
        if (view && this.live.includes(first)) first.respondWith(chunk);
        else first.enqueue(chunk);
        second.enqueue(copy);
      });
    const close = (rest?: View) => {
      const live = [first, second].filter(branch => this.live.includes(branch));
      this.isReading = false;
      for (const branch of live) branch.close();
      for (const branch of view && !rest ? [] : live) {
        if (view && branch === first) branch.respondWith(rest!);
        else if (branch.hasTargets) branch.respond(0);
      }
      this.ended();
    };
    const request = { chunk, close, error: () => (this.isReading = false) };
    if (view) (this.stream.controller as ByteController).serveInto(view, 1, request);
    else this.reader.read(request);
  }
}

export function tee(stream: Readable): Readable[] {
  const hasBytes = stream.controller instanceof ByteController;
  const { branches } = hasBytes ? new ByteTee(stream, ByteController) : new DefaultTee(stream, DefaultController);
  return branches.map(branch => branch.stream);
}
