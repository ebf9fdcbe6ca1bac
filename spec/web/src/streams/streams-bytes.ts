// The controller of a byte stream, which can fill a reader's own buffers.
// https://streams.spec.whatwg.org/#rbs-controller-abstract-ops

import { brand } from '../scripted/primitives.ts';
import { ArrayBuffer, RangeError, TypeError, Uint8Array, apply, invalidState } from './streams-basics.ts';
import { Controller, type ReadRequest, type Readable } from './streams-readable.ts';

const { transfer } = ArrayBuffer.prototype;
const { min } = Math;

type ViewClass = (new (buffer: ArrayBuffer, offset: number, length: number) => View) & { BYTES_PER_ELEMENT?: number };
export type View = ArrayBufferView<ArrayBuffer>;

const VIEW_CLASSES: Record<string, ViewClass> = {
  ...{ Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array },
  ...{ Float32Array, Float64Array, DataView },
};

/** The model lacks the rarest classes in some hosts, so those are asked of the view. */
const classOf = (view: View) => VIEW_CLASSES[brand(view)!] ?? (view.constructor as ViewClass);
export const elementSize = (view: View) => classOf(view).BYTES_PER_ELEMENT ?? 1;
const moved = (buffer: ArrayBuffer): ArrayBuffer => apply(transfer, buffer, []);
export const copyOf = ({ buffer, byteOffset, byteLength }: View) =>
  new Uint8Array(new Uint8Array(buffer, byteOffset, byteLength));

/** A buffer that waits to be filled: a "pull-into descriptor". */
class Target {
  buffer: ArrayBuffer;
  capacity: number;
  offset: number;
  length: number;
  filled = 0;
  /** How many bytes it needs before it is given back. */
  least: number;
  unit: number;
  Class: ViewClass;
  /** Its reader has let go, so what it gets goes to the queue. */
  isOrphan = false;

  constructor(view: View, leastElements: number) {
    [this.Class, this.unit] = [classOf(view), elementSize(view)];
    [this.offset, this.length, this.least] = [view.byteOffset, view.byteLength, leastElements * this.unit];
    this.buffer = moved(view.buffer);
    this.capacity = this.buffer.byteLength;
  }

  get room(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.buffer, this.offset + this.filled, this.length - this.filled);
  }

  toView(): View {
    return new this.Class(moved(this.buffer), this.offset, this.filled / this.unit);
  }
}

export class ByobRequest {
  face?: object;
  controller?: ByteController;
  view: View | null;

  constructor(controller: ByteController, view: View) {
    this.controller = controller;
    this.view = view;
  }
}

export class ByteController extends Controller {
  #chunks: Uint8Array<ArrayBuffer>[] = [];
  #total = 0;
  #targets: Target[] = [];
  #request?: ByobRequest;
  #chunkSize?: number;

  constructor(stream: Readable, mark = 0, chunkSize?: number) {
    super(stream, mark);
    this.#chunkSize = chunkSize;
  }

  get queued(): number {
    return this.#total;
  }

  get hasTargets(): boolean {
    return this.#targets.length > 0;
  }

  get byobRequest(): ByobRequest | undefined {
    if (this.hasTargets) this.#request ??= new ByobRequest(this, this.#targets[0].room);
    return this.#request;
  }

  #dropRequest(): void {
    if (this.#request) [this.#request.controller, this.#request.view] = [undefined, null];
    this.#request = undefined;
  }

  clearQueue(): void {
    this.#dropRequest();
    [this.#targets, this.#chunks, this.#total] = [[], [], 0];
  }

  release(): void {
    this.#targets.splice(1);
    if (this.hasTargets) this.#targets[0].isOrphan = true;
  }

  #add(chunk: Uint8Array<ArrayBuffer>): void {
    this.#chunks.push(chunk);
    this.#total += chunk.length;
  }

  #afterTaking(): void {
    if (this.#total === 0 && this.isClosing) this.finish();
    else this.pullIfNeeded();
  }

  serve(request: ReadRequest): void {
    if (this.#total > 0) {
      const chunk = this.#chunks.shift()!;
      this.#total -= chunk.length;
      this.#afterTaking();
      return request.chunk(chunk);
    }
    try {
      if (this.#chunkSize) this.#targets.push(new Target(new Uint8Array(this.#chunkSize), 1));
    } catch (error) {
      return request.error(error);
    }
    this.stream.reader!.requests.push(request);
    this.pullIfNeeded();
  }

  /** A read into the reader's own buffer. */
  serveInto(view: View, leastElements: number, request: ReadRequest): void {
    const { stream } = this;
    stream.isDisturbed = true;
    if (stream.state === 'errored') return request.error(stream.storedError);
    const [target, isFirst] = [new Target(view, leastElements), !this.hasTargets];
    if (isFirst && stream.state === 'closed') return request.close(target.toView());
    if (isFirst && this.#total > 0) {
      if (this.#fill(target)) {
        const filled = target.toView();
        this.#afterTaking();
        return request.chunk(filled);
      }
      if (this.isClosing) return request.error(this.#failOnPartialElement());
    }
    this.#targets.push(target);
    stream.reader!.requests.push(request);
    if (isFirst) this.pullIfNeeded();
  }

  #failOnPartialElement(): unknown {
    const error = invalidState('Cannot close while responding', 'Partial read');
    this.error(error);
    return error;
  }

  /** Moves bytes from the queue. A target that gets enough takes only whole elements. */
  #fill(target: Target): boolean {
    const most = target.filled + min(this.#total, target.length - target.filled);
    const whole = most - (most % target.unit);
    const isReady = whole >= target.least;
    for (const goal = isReady ? whole : most; target.filled < goal;) {
      const [head] = this.#chunks;
      const count = min(goal - target.filled, head.length);
      target.room.set(head.subarray(0, count));
      if (count === head.length) this.#chunks.shift();
      else this.#chunks[0] = head.subarray(count);
      this.#total -= count;
      target.filled += count;
    }
    return isReady;
  }

  /** All are filled before any is handed over, since that can run the program's code. */
  #fillTargets(): Target[] {
    const full = [];
    while (this.hasTargets && this.#total > 0 && this.#fill(this.#targets[0])) full.push(this.#targets.shift()!);
    return full;
  }

  #commit(targets: Target[]): void {
    for (const target of targets) {
      const [view, request] = [target.toView(), this.stream.reader!.requests.shift()!];
      if (this.stream.state === 'closed') request.close(view);
      else request.chunk(view);
    }
  }

  #queueOrphan(): void {
    const { buffer, offset, filled } = this.#targets.shift()!;
    if (filled > 0) this.#add(copyOf(new Uint8Array(buffer, offset, filled)));
  }

  enqueue({ buffer, byteOffset, byteLength }: View): void {
    if (!this.isOpen) return;
    const chunk = new Uint8Array(moved(buffer), byteOffset, byteLength);
    const [first] = this.#targets;
    if (first) {
      if (first.buffer.detached) throw new TypeError('The buffer of the pending read is detached');
      this.#dropRequest();
      first.buffer = moved(first.buffer);
      if (first.isOrphan) this.#queueOrphan();
    }
    const { reader } = this.stream;
    if (reader?.bringsBuffers) {
      this.#add(chunk);
      this.#commit(this.#fillTargets());
    } else {
      while (reader?.requests.length && this.#total > 0) this.serve(reader.requests.shift()!);
      if (!reader?.requests.length) this.#add(chunk);
      else {
        this.#targets.shift();
        reader.requests.shift()!.chunk(chunk);
      }
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.isOpen) return;
    if (this.#total > 0) return void (this.isClosing = true);
    const [first] = this.#targets;
    if (first && first.filled % first.unit !== 0) throw this.#failOnPartialElement();
    this.finish();
  }

  /** Closes it, and gives back the buffers that wait. */
  end(): void {
    this.close();
    if (this.hasTargets && this.stream.state === 'closed') this.respond(0);
  }

  #requireFitting(count: number): void {
    if ((this.stream.state === 'closed') !== (count === 0))
      throw new TypeError(count ? 'A closed stream takes no more bytes' : 'A stream that is not closed needs a byte');
  }

  respond(count: number): void {
    const [first] = this.#targets;
    this.#requireFitting(count);
    if (first.filled + count > first.length) throw new RangeError('More bytes are reported than the view has');
    first.buffer = moved(first.buffer);
    this.#accept(first, count);
  }

  respondWith({ buffer, byteOffset, byteLength }: View): void {
    const [first] = this.#targets;
    this.#requireFitting(byteLength);
    if (first.offset + first.filled !== byteOffset || first.capacity !== buffer.byteLength)
      throw new RangeError('The view is not at the place of the requested one');
    if (first.filled + byteLength > first.length) throw new RangeError('The view is longer than the requested one');
    first.buffer = moved(buffer);
    this.#accept(first, byteLength);
  }

  #accept(first: Target, count: number): void {
    const { state, reader } = this.stream;
    this.#dropRequest();
    first.filled += count;
    if (state === 'closed') {
      if (first.isOrphan) this.#targets.shift();
      if (reader?.bringsBuffers) this.#commit(this.#targets.splice(0, reader.requests.length));
    } else if (first.isOrphan) {
      this.#queueOrphan();
      this.#commit(this.#fillTargets());
    } else if (first.filled >= first.least) {
      const spare = this.#targets.shift()!.filled % first.unit;
      first.filled -= spare;
      if (spare > 0) this.#add(copyOf(first.room.subarray(0, spare)));
      this.#commit([first, ...this.#fillTargets()]);
    }
    this.pullIfNeeded();
  }
}
