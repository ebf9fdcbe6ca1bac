// Where the chunks of a body's stream come from: bytes that the host holds, a wire, or a transport's source.

import { assume, chooseTold, ownPrimitives } from '../scripted/primitives.ts';
import { DONE, type Settled, TypeError, abortReason, delayed, follows, isBrowser } from '../streams/streams-basics.ts';
import { nothing, onAbort, resolved, soon, then } from '../streams/streams-basics.ts';
import { ByteController } from '../streams/streams-bytes.ts';
import { Readable } from '../streams/streams-readable.ts';
import { END, type Packed, type Wire, inboxOf, letGo, listenTo, take, unpackBytes } from './wires.ts';

export type Body = object;
/** A body's first chunk by itself, another read before its first cut, or the read after that cut. */
type Cut = 'opening' | 'first' | 'second';
type Chunk = Uint8Array<ArrayBuffer>;

interface Primitives {
  /** Nothing at the end. It throws if the connection is lost. */
  takeChunk(body: Body): Chunk | undefined;
  /** Whether only its end is left, and that cannot be lost. */
  isAllTaken(body: Body): boolean;
  dropBytes(body: Body): void;
  /** How many of these bytes come first, and whether the rest may be cut again. */
  cutChunk(bytes: Packed, kind: Cut): [number, boolean];
  inTask(what: string, isRemote: boolean, steps: () => void): void;
  /** Schedules of version 1 chose the microtasks of a read and of a cancel, where the engine now decides them. */
  replaysVersion1(): boolean;
  /** A signal that is aborted after the listeners of this one. */
  followSignal(signal: AbortSignal): AbortSignal;
  leaveSignal(follower: AbortSignal): void;
}

const own = ownPrimitives<Primitives>();
const { takeChunk, isAllTaken, dropBytes, cutChunk, followSignal, leaveSignal } = own;
const { replaysVersion1 } = own;
export const { inTask } = own;

const WAYS = ['a read waits for a task', 'what a read gives has come already', 'a read waits for its stream to start'];
const chooseWay = (count: number) => chooseTold(count, way => WAYS[way]);
const ENDS: Record<string, string> = { now: 'with', soon: 'a microtask after', later: 'some time after' };
const chooseEnd = (ways: string[]) =>
  ways[chooseTold(ways.length, pick => `the end of the body comes ${ENDS[ways[pick]]} its last chunk`)];
const wasSlow = () => chooseTold(2, pick => `a stream takes ${pick ? 'more' : 'fewer'} microtasks`) === 1;

export interface About {
  wire?: Wire;
  source?: { read(index: number): Promise<IteratorResult<Chunk>>; cancel(): void };
  signal?: AbortSignal;
  isRemote: boolean;
  /** Outside a browser, bytes in memory take no task. */
  isAtHand: boolean;
  isUsed: boolean;
}

export abstract class Feed {
  controller = new ByteController(new Readable());
  #unwatch = nothing;

  /** A read waits. */
  abstract pull(): void;
  /** Gives up whatever is still to come. */
  abstract stop(): void;
  /** Ends the stream when it can, without waiting for a read. */
  abstract watch(): void;
  /** Whether all of it may have come and been read. */
  abstract get mayBeOver(): boolean;

  constructor(signal?: AbortSignal) {
    const cancel = (): Settled => {
      this.stop();
      this.#unwatch();
      const isSlow = isBrowser && replaysVersion1() && wasSlow();
      return delayed(resolved(), isSlow ? 2 : 0);
    };
    this.controller.begin({ pull: () => (this.pull(), DONE()), cancel, watch: () => this.watch() });
    this.controller.stream.onReadWhole = () => this.readWhole();
    if (!signal || abortReason(signal)) return;
    const follower = followSignal(signal);
    const isLate = (pick: number) => `the abort comes ${pick ? 'after' : 'before'} the end of the body`;
    onAbort(follower, reason => (this.mayBeOver && chooseTold(2, isLate) ? this.end() : this.fail(reason)));
    this.#unwatch = () => leaveSignal(follower);
  }

  get isWanted(): boolean {
    return this.controller.stream.waitingReads > 0;
  }

  /** The host takes over, and watches the signal itself. */
  readWhole(): void {
    this.#unwatch();
  }

  end(): void {
    this.stop();
    this.#unwatch();
    try {
      this.controller.end();
    } catch {
      // A buffer was left with a part of an element, and its read has failed.
    }
  }

  fail(error: unknown): void {
    this.stop();
    this.#unwatch();
    this.controller.error(error);
  }

  /** Chromium may not notice the end until somebody reads. */
  noticesEnd(): boolean {
    const tell = (pick: number) => `the end of the body ${pick ? 'waits for a read' : 'is noticed'}`;
    return !follows('chromium') || chooseTold(2, tell) === 0;
  }
}

export class OfBytes extends Feed {
  #body: Body;
  #about: About;
  #hasTask = false;
  #isWatched = false;
  #hasPulled = false;

  constructor(body: Body, about: About) {
    super(about.signal);
    [this.#body, this.#about] = [body, about];
    this.controller.stream.body = body;
  }

  get mayBeOver(): boolean {
    return this.controller.stream.isDisturbed && isAllTaken(this.#body);
  }

  pull(): void {
    if (this.#hasTask) return;
    const { isAtHand, isRemote } = this.#about;
    // A browser's stream over memory may not have started yet.
    const isFresh = !replaysVersion1() && !isRemote && isBrowser && !this.#hasPulled;
    const way = isAtHand ? 1 : chooseWay(isFresh ? 3 : 2);
    this.#hasPulled = true;
    if (way === 1) this.#deliver(true);
    else this.#later(way === 2 ? soon : steps => inTask('a chunk of a body', isRemote, steps));
  }

  #later(schedule: (steps: () => void) => void): void {
    this.#hasTask = true;
    schedule(() => {
      this.#hasTask = false;
      if (this.controller.isOpen) this.#deliver();
    });
  }

  #deliver(isAtOnce = false): void {
    let chunk;
    try {
      chunk = takeChunk(this.#body);
    } catch (error) {
      return this.fail(error);
    }
    const hadChoice = isAtOnce && replaysVersion1() && this.controller.stream.reader?.iterates !== isBrowser;
    if (hadChoice && wasSlow()) then(delayed(resolved(), isBrowser ? 0 : 2), () => this.#hand(chunk));
    else this.#hand(chunk);
  }

  #hand(chunk?: Chunk): void {
    if (!chunk) return this.end();
    this.controller.enqueue(chunk);
    if (!this.controller.isOpen || !isAllTaken(this.#body)) return;
    // Node ends what it has in memory at once or in a microtask, by where that came from.
    const ways = this.#about.isAtHand ? ['soon', 'now'] : isBrowser ? ['later', 'now'] : ['later', 'now', 'soon'];
    const way = replaysVersion1() ? ways[0] : chooseEnd(ways);
    if (way === 'now') this.end();
    else if (way === 'soon') soon(() => this.end());
    else if (this.#isWatched) this.watch();
  }

  watch(): void {
    this.#isWatched = true;
    if (this.#hasTask || !this.controller.isOpen || !isAllTaken(this.#body)) return;
    if (!this.#about.isRemote || this.noticesEnd()) this.pull();
  }

  /** Until it is disturbed, the host may yet read it whole. */
  stop(): void {
    if (this.controller.stream.isDisturbed) dropBytes(this.#body);
  }
}

const ASSUMPTION =
  'A read of a streamed body gives its next chunk, or all that have come. One such read may be cut inside a line, ' +
  "around a line's end or inside a character, and a first chunk of up to 255 bytes at any byte.";

export class OfWire extends Feed {
  #isReadWhole = false;
  #wire: Wire;
  #cuts: Cut | 'none' = 'opening';
  #isWatched = false;
  #isWaiting = false;
  /** The last read was cut, since the rest of its bytes had not come. */
  #isInChunk = false;

  constructor(wire: Wire, signal?: AbortSignal) {
    super(signal);
    this.#wire = wire;
  }

  readWhole(): void {
    this.#isReadWhole = true;
  }

  get mayBeOver(): boolean {
    const [next] = inboxOf(this.#wire);
    return next?.[0] === END && !next[1] && this.controller.queued === 0;
  }

  pull(): void {
    if (this.#isWaiting) return;
    const mayBeAtHand = inboxOf(this.#wire).length > 0 && !this.#isReadWhole && !this.#isInChunk;
    if (mayBeAtHand && chooseWay(2) === 1) this.#deliver();
    else this.#wait();
  }

  #wait(): void {
    this.#isWaiting = true;
    listenTo(this.#wire, () => {
      this.#isWaiting = false;
      listenTo(this.#wire);
      if (this.isWanted || inboxOf(this.#wire)[0][0] === END) this.#deliver();
    });
  }

  #loss(): Error {
    return new TypeError(!isBrowser ? 'terminated' : this.#isReadWhole ? 'Failed to fetch' : 'network error');
  }

  #deliver(): void {
    const inbox = inboxOf(this.#wire);
    const [words, first] = take(this.#wire);
    this.#isInChunk = false;
    if (words === END) return first ? this.fail(this.#loss()) : this.end();
    const more = inbox.filter(([words]) => words !== END).length;
    const tell = (pick: number) => `a read gives ${pick ? 'all the chunks that have come' : 'the next chunk'}`;
    const joins = more > 0 && (this.#isReadWhole || chooseTold(2, tell) === 1);
    let bytes: Packed = joins ? inbox.splice(0, more).reduce((all, item) => all + item[1], first) : first;
    if (!this.#isReadWhole) assume(ASSUMPTION);
    const isOpening = this.#cuts === 'opening' && !joins;
    if (this.#cuts === 'opening') this.#cuts = 'first';
    if (!this.#isReadWhole && this.#cuts !== 'none' && bytes.length > 1) {
      const [length, mayCutAgain] = cutChunk(bytes, isOpening ? 'opening' : this.#cuts);
      this.#isInChunk = length < bytes.length;
      if (this.#isInChunk) inbox.unshift([words, bytes.slice(length)]);
      if (this.#isInChunk || this.#cuts === 'second') this.#cuts = mayCutAgain ? 'second' : 'none';
      bytes = bytes.slice(0, length);
    }
    this.controller.enqueue(unpackBytes(bytes));
    if (!this.#isReadWhole && this.mayBeOver && chooseEnd(['later', 'now']) === 'now') this.end();
    else if (this.#isWatched) this.watch();
  }

  watch(): void {
    this.#isWatched = true;
    if (!this.#isWaiting && this.controller.isOpen && this.noticesEnd()) this.#wait();
  }

  stop(): void {
    letGo(this.#wire);
  }
}

export class OfSource extends Feed {
  #source: NonNullable<About['source']>;
  #index = 0;
  #isWatched = false;
  /** The source's next result, once that has been asked for. */
  #next?: Settled;
  mayBeOver = false;

  constructor(body: Body, source: NonNullable<About['source']>) {
    super();
    this.#source = source;
    this.controller.stream.body = body;
  }

  #ask(): Settled {
    return (this.#next ??= this.#source.read(this.#index++));
  }

  pull(): void {
    const next = this.#ask();
    const deliver = ({ done, value }: IteratorResult<Chunk>) => {
      if (next !== this.#next) return;
      this.#next = undefined;
      if (done) return this.end();
      this.controller.enqueue(value);
      if (this.#isWatched) this.watch();
    };
    then(next, deliver, error => this.fail(error));
  }

  watch(): void {
    this.#isWatched = true;
    // To read ahead would take bytes from one who reads it whole.
    if (!this.controller.isOpen || !this.controller.stream.isDisturbed) return;
    then(
      this.#ask(),
      ({ done }) => done && this.end(),
      error => this.fail(error),
    );
  }

  /** Only a cancel has closed the stream by now. */
  stop(): void {
    if (this.controller.stream.state === 'closed') this.#source.cancel();
  }
}
