// `node-socket`: one end of a TCP connection, as the kernel and libuv have it. Bytes are strings of one unit each.
//
// What the other end has sent waits in the inbox. While this end reads, each item there has a task in the loop, with the
// deadline of its write. The oldest one's turn chooses how much has arrived, and takes back the tasks of what it joins.

import { cuts, expectCuts, secondCuts } from './net-cuts.ts';
import type { Address, Code } from './net-errors.ts';
import { Hold, either, isOld, leaveRest, pick, queuePending, readOn, recall, send } from './net-loop.ts';
import { type Context, type Place, assume, at, context, fails, here, mayFail, noteUse } from '../internal/natives.ts';
import { withContext } from '../internal/natives.ts';

export interface Reader {
  data(bytes: string): void;
  end(): void;
  reset(): void;
  /** Whether a parser of HTTP alone sees the chunks, or nothing at all does. */
  readonly sight: 'messages' | 'chunks' | 'nothing';
  /** The places in `bytes` at which it can tell a cut, if `before` comes with them. */
  cuts(before: string, bytes: string): number[];
}

/** A client's port is chosen only when the program asks, or it would tell apart the orders of connecting. */
export interface Name extends Partial<Address> {
  /** The name that has its port. */
  portOf?: Name;
}

interface Segment {
  /** A cut leaves the rest of a message, or of a write. */
  kind: 'data' | 'message' | 'rest' | 'end' | 'reset';
  bytes: string;
  what: string;
  place: Place;
}

/** What libuv reads at once. */
const READ_SIZE = 65536;
/** ASSUMPTION: the buffers between two ends hold at least so many bytes, and at most Linux's two limits together. */
const [LEAST_CAPACITY, MOST_CAPACITY] = [65536, 10 << 20];

/** How a reader would call a write. */
function nameOf(bytes: string, receiver: string): string {
  const [, method, path, status] =
    /^(?:([A-Z]+) (\/[^ ?]{0,60}).* HTTP\/1|HTTP\/1.. (\d+))/.exec(bytes.slice(0, 200)) ?? [];
  return method
    ? `the request ${method} ${path}`
    : status
      ? `a response with status ${status}`
      : `data for ${receiver}`;
}

export class End {
  /** It is undefined once this end is closed. */
  peer?: End;
  reader?: Reader;
  local: Name = {};
  remote: Name = {};
  reading = false;
  readonly name: string;
  context: Context = context();

  #inbox: Segment[] = [];
  #isReferenced = true;
  #isConnecting = false;
  #hasShutDown = false;
  /** Nothing more will be added to the inbox. */
  #isSealed = false;
  /** The error of a write, once the reset that is on its way has arrived. */
  #doom?: Code;
  #capacity = LEAST_CAPACITY;
  #isCapacityKnown = false;
  /** A write that the buffers have no room for. It is the lane of its own callback. */
  #blocked?: { bytes: string; place: Place; isWoken: boolean; done(code?: Code): void };
  /** Under `--faults`: the lane of the connection's loss, which both ends share. */
  #fate?: object;
  readonly #hold = new Hold();
  readonly #poll = () => this.#receive();

  constructor(name: string) {
    this.name = name;
  }

  static pair(client: End, server: End): void {
    [client.peer, server.peer, client.remote, server.remote] = [server, client, server.local, client.local];
    expectCuts();
    client.#temptFate();
  }

  #tell(): void {
    this.#hold.set(this.#isConnecting || this.#blocked !== undefined || (this.reading && this.#isReferenced));
  }

  #send(lane: object, what: string, place: Place, callback: () => void): void {
    withContext(this.context, () => at(place, () => send(lane, what, callback)));
  }

  hasRef(): boolean {
    return this.#isReferenced;
  }

  setReferenced(isReferenced: boolean): void {
    this.#isReferenced = isReferenced;
    this.#tell();
  }

  /** Calls back when the handshake is over, with its error if it has one. */
  awaitConnection(what: string, callback: (code?: Code) => void): void {
    const isRefused = !this.peer;
    this.#isConnecting = true;
    this.#tell();
    this.#send(this, what, here(), () => {
      this.#isConnecting = false;
      this.#tell();
      callback(isRefused ? 'ECONNREFUSED' : this.#arrivedDoom());
    });
  }

  #arrivedDoom(): Code | undefined {
    return this.#doom && either('a reset has arrived', 'a reset is still on its way') ? this.#doom : undefined;
  }

  // Reading.

  startReading(): void {
    if (this.reading || !this.peer || (this.#isSealed && this.#inbox.length === 0)) return;
    this.reading = true;
    for (const { what, place } of this.#inbox) this.#send(this, what, place, this.#poll);
    this.#tell();
  }

  stopReading(): void {
    if (!this.reading) return;
    this.reading = false;
    recall(this, this.#inbox.length);
    this.#tell();
  }

  #add(kind: Segment['kind'], what: string, bytes = '', place = here()): void {
    if (this.#isSealed || !this.peer) return;
    this.#isSealed = kind !== 'data';
    noteUse(this, this.name, '', true, kind === 'data' ? 'sends data to it' : 'ends the connection', place);
    this.#inbox.push({ kind, bytes, what, place });
    if (this.reading) this.#send(this, what, place, this.#poll);
  }

  get #unread(): number {
    return this.#inbox.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** Each length that can have arrived and that the reader can tell from the others. The whole is first. */
  #lengths(): number[] {
    const [reader, lengths]: [Reader, number[]] = [this.reader!, []];
    const { sight } = reader;
    if (sight === 'nothing') return [this.#unread];
    let before = '';
    for (const { kind, bytes } of this.#inbox.filter(segment => segment.bytes)) {
      const mayCut = kind === 'data' && !(sight === 'messages' ? cuts.isMessageOpen : cuts.isAnyMade);
      const places = mayCut ? reader.cuts(before, bytes) : kind === 'rest' ? secondCuts(bytes) : [];
      lengths.push(...[...places, bytes.length].map(place => before.length + place));
      before += bytes;
    }
    return [lengths.pop()!, ...lengths];
  }

  #drop(count = Infinity): void {
    if (this.#inbox.splice(0, count).some(({ kind }) => kind === 'message')) cuts.isMessageOpen = false;
  }

  /** The task of the first segment is running, and so is not in the loop. */
  #take(length: number): string {
    let [taken, count] = ['', 0];
    while (this.#inbox[count]?.bytes && taken.length + this.#inbox[count].bytes.length <= length) {
      taken += this.#inbox[count++].bytes;
    }
    this.#drop(count);
    if (count > 1) recall(this, count - 1);
    if (taken.length === length) return taken;
    const [cut, size] = [this.#inbox[0], length - taken.length];
    const what = cut.what.replace(/^(the rest of )?/, 'the rest of ');
    const kind = cut.kind !== 'data' ? 'data' : this.reader!.sight === 'messages' ? 'message' : 'rest';
    this.#inbox[0] = { kind, bytes: cut.bytes.slice(size), what, place: cut.place };
    cuts[kind === 'message' ? 'isMessageOpen' : 'isAnyMade'] = true;
    if (count === 0) leaveRest(what, this.#poll);
    return taken + cut.bytes.slice(0, size);
  }

  #receive(): void {
    noteUse(this, this.name, '', false, 'takes what has arrived', 0);
    if (!this.#inbox[0].bytes) return this.#conclude(this.#inbox.shift()!.kind);
    const whole = this.#unread;
    const words = (length: number) => `${length === whole ? 'all' : `${length} of the`} ${whole} bytes have arrived`;
    const bytes = this.#take(pick(this.#lengths(), words));
    this.peer!.#wake();
    this.#hand(bytes);
  }

  /** A read that fills its buffer is followed by another. */
  #hand(bytes: string): void {
    this.reader!.data(bytes.slice(0, READ_SIZE));
    const [rest, next] = [bytes.slice(READ_SIZE), this.#inbox[0]?.kind];
    if (rest) return readOn(`more data for ${this.name}`, () => this.#handRest(rest));
    // Poll may have told of a hang-up with the data. Node 20's libuv then takes even a reset for the end.
    const isHungUp = next === 'end' ? this.#hasShutDown : next === 'reset' && isOld();
    if (this.reading && isHungUp && !either('the end comes after the data', 'the end comes with the data')) {
      readOn(`the end of the data for ${this.name}`, () => {
        if (!this.reading || this.#inbox[0].bytes) return;
        recall(this, 1);
        this.#inbox.shift();
        this.#conclude('end');
      });
    }
  }

  #handRest(bytes: string): void {
    if (this.reading) this.#hand(bytes);
    else if (this.peer) this.#inbox.unshift({ kind: 'data', bytes, what: `data for ${this.name}`, place: here() });
  }

  #conclude(kind: Segment['kind']): void {
    this.stopReading();
    if (kind === 'end') this.reader!.end();
    else this.reader!.reset();
  }

  // Writing.

  /** Calls back at once if the buffers have room. */
  write(bytes: string, done: (code?: Code) => void): void {
    if (!bytes) return done();
    const code = this.#arrivedDoom();
    if (code) return done(code);
    this.#temptFate();
    const rest = this.#fill(bytes, here());
    if (!rest) return done();
    this.#blocked = { bytes: rest, place: here(), isWoken: false, done };
    this.#tell();
  }

  /** Gives what there is no room for. */
  #fill(bytes: string, place: Place): string {
    const peer = this.peer!;
    if (!peer.peer && !this.#doom) this.#mayLoseUnsent();
    if (!peer.peer) this.#doom ??= 'EPIPE';
    if (this.#doom) return '';
    const needed = peer.#unread + bytes.length;
    if (needed > this.#capacity && !this.#isCapacityKnown) {
      assume("The buffers between a connection's ends hold any amount from 64 KiB to 10 MiB.");
      const fits =
        needed <= MOST_CAPACITY && either("a write fits in the socket's buffers", 'a write must wait for room');
      if (fits) this.#capacity = needed;
      else this.#isCapacityKnown = true;
    }
    const room = Math.max(this.#capacity - peer.#unread, 0);
    if (room > 0) peer.#add('data', nameOf(bytes, peer.name), bytes.slice(0, room), place);
    return bytes.slice(room);
  }

  #wake(): void {
    const blocked = this.#blocked;
    if (!blocked || blocked.isWoken) return;
    blocked.isWoken = true;
    this.#send(blocked, `room for ${this.name} to write`, blocked.place, () => {
      const code = this.#doom;
      Object.assign(blocked, { bytes: this.#fill(blocked.bytes, blocked.place), isWoken: false });
      if (!blocked.bytes) this.#unblock()!(code);
    });
  }

  #unblock(): ((code?: Code) => void) | undefined {
    const blocked = this.#blocked;
    this.#blocked = undefined;
    if (blocked) recall(blocked, 1);
    this.#tell();
    return blocked?.done;
  }

  /** libuv makes the system call only in its pending phase. */
  shutDown(done: () => void): void {
    withContext(this.context, () =>
      queuePending(`the shutdown of ${this.name}`, () => {
        this.#hasShutDown = true;
        if (this.peer) this.peer.#add('end', `the end of the data for ${this.peer.name}`);
        done();
      }),
    );
  }

  // Closing.

  #hearReset(): void {
    this.#doom ??= this.#isSealed ? 'EPIPE' : 'ECONNRESET';
    this.#add('reset', `a reset of ${this.name}`);
    this.#wake();
  }

  /** What this end has no room for is still with the peer's kernel, which drops it when it resets. */
  #mayLoseUnsent(): void {
    if (this.#unread <= LEAST_CAPACITY || either('all that was written is sent', 'a reset drops what is not sent yet'))
      return;
    const wasReading = this.reading;
    this.stopReading();
    let room = LEAST_CAPACITY;
    for (const segment of this.#inbox) room -= (segment.bytes = segment.bytes.slice(0, room)).length;
    [this.#inbox, this.#isSealed] = [this.#inbox.filter(({ bytes }) => bytes), false];
    this.#hearReset();
    if (wasReading) this.startReading();
  }

  /** An end that is closed with unread data resets the other. Gives the callback of a write that this cuts short. */
  close(resets = false): ((code?: Code) => void) | undefined {
    const [peer, hasUnread] = [this.peer, this.#unread > 0];
    if (this.#isConnecting) recall(this, 1);
    this.#isConnecting = false;
    this.stopReading();
    this.#tell();
    this.#drop();
    this.peer = this.reader = this.context = undefined;
    if (!peer?.peer) {
      if (this.#fate) recall(this.#fate, 1);
    } else {
      const mayEnd = !resets && !this.#hasShutDown;
      if (
        mayEnd &&
        !(hasUnread && either('a socket is closed with data unread', 'a socket is closed before data arrives'))
      )
        peer.#add('end', `the end of the data for ${peer.name}`);
      if (resets || hasUnread) {
        peer.#mayLoseUnsent();
        peer.#hearReset();
      }
    }
    return this.#unblock();
  }

  /** Under `--faults` a connection may be lost at any later time, and with it all that is on its way. */
  #temptFate(): void {
    const ends = [this, this.peer!];
    if (this.#fate || !mayFail() || !fails('the connection is going to be lost', 'the connection lasts')) return;
    this.#fate = ends[1].#fate = {};
    const lose = () => {
      for (const end of ends.filter(end => end.peer)) {
        if (end.reading) recall(end, end.#inbox.length);
        end.#isSealed &&= end.#inbox.length === 0;
        end.#drop();
        end.#hearReset();
      }
    };
    send(this.#fate, 'the loss of a connection', lose, true);
  }
}
