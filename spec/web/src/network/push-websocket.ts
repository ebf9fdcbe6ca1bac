// `websocket`. https://websockets.spec.whatwg.org/#the-websocket-interface

import { chooseTold, refuse } from '../scripted/primitives.ts';
import { DOMException, type Fired, URL, defineTarget, host, requireArgument } from './push-host.ts';
import { ABNORMAL, CLOSE, CLOSED, CLOSING, CONNECTING, MESSAGE, NO_CODE, NORMAL, OPEN } from './push-server.ts';
import { OPENING, messageOf } from './push-server.ts';
import { END, type Item, type Wire, countInTurn, hangUp, inboxOf, letGo, listenTo } from './wires.ts';
import { packBytes, sendOn, take, unpackBytes } from './wires.ts';

const { Blob } = globalThis;
const LONGEST_REASON = 123;
const TO_CONSTRUCT = "Failed to construct 'WebSocket'";

function addressOf(input: string): URL {
  const syntax = (fault: string) => new DOMException(`${TO_CONSTRUCT}: ${fault}`, 'SyntaxError');
  const text = host.resolveUrl(input)?.replace(/^http(s?:)/, 'ws$1');
  if (!text) throw syntax(`The URL '${input}' is invalid.`);
  if (!/^wss?:/.test(text)) throw syntax("The URL's scheme must be either 'http', 'https', 'ws', or 'wss'.");
  if (text.includes('#')) throw syntax('The URL contains a fragment identifier.');
  return new URL(text);
}

function protocolsOf(given: any): string[] {
  const names = (typeof given === 'object' && given?.[Symbol.iterator] ? [...given] : [given]).map(it => `${it}`);
  for (const [index, name] of names.entries()) {
    const fault = !/^[\w!#$%&'*+.^`|~-]+$/.test(name) ? 'invalid' : names.indexOf(name) < index ? 'duplicated' : '';
    if (fault) throw new DOMException(`${TO_CONSTRUCT}: The subprotocol '${name}' is ${fault}.`, 'SyntaxError');
  }
  return names;
}

export class WebSocket extends EventTarget {
  #url: string;
  #origin: string;
  #state = CONNECTING;
  #protocol = '';
  #binaryType = 'blob';
  #wire: Wire;
  #hasOpened = false;
  /** It has sent a message when the server's closing was on its way already. */
  #hasCrossed = false;
  /** The bytes that may not have left yet, and those that never will. */
  #unsent = 0;
  #discarded = 0;
  /** Until the program asks for `bufferedAmount`, only the last turn that has sent counts. So an endless chat has an end of states. */
  #isMetered = false;
  #isFlushing = false;

  constructor(url: unknown, protocols: unknown = []) {
    super();
    requireArgument(arguments.length, TO_CONSTRUCT);
    const [address, names] = [addressOf(`${url}`), protocolsOf(protocols)];
    if (!host.hasServer()) refuse('`WebSocket` without a `@server`');
    [this.#url, this.#origin] = [address.href, address.origin];
    // The server takes the first protocol that is offered.
    this.#wire = host.connectSocket(this.#url.replace(/^ws:\/\/localhost\//, '/'), [
      OPENING,
      this.#url,
      names[0] ?? '',
    ]);
    this.#listen();
  }

  #listen(): void {
    listenTo(this.#wire, () => this.#hear(take(this.#wire)));
  }

  #hear(item: Item): void {
    const [[words, first, second], wire] = [item, this.#wire];
    if (words === OPENING) {
      [this.#state, this.#protocol, this.#hasOpened] = [OPEN, first, true];
      host.firePushEvents(this, [['Event', 'open']]);
    } else if (words === MESSAGE && this.#state === OPEN) {
      const bytes = second ? undefined : unpackBytes(first);
      const data = !bytes ? first : this.#binaryType === 'blob' ? new Blob([bytes]) : bytes.buffer;
      host.firePushEvents(this, [['MessageEvent', 'message', data, this.#origin, '']]);
    } else if (words === CLOSE && this.#state === OPEN) {
      // The closing handshake starts in one task, and the connection closes in another.
      this.#state = CLOSING;
      sendOn(wire, item);
      inboxOf(wire).unshift(item);
    } else if (words === CLOSE) {
      const tell = (pick: number) => `the last message ${pick ? 'could no longer leave' : 'has left'}`;
      const isClean = !(this.#hasCrossed && host.mindsCrossing() && chooseTold(2, tell));
      if (isClean) this.#unsent = 0;
      this.#end([['CloseEvent', 'close', first, second, isClean]]);
    } else if (words === END) {
      const closed: Fired = ['CloseEvent', 'close', ABNORMAL, '', false];
      // After an opening, engines report a reset and not a plain end.
      const tell = (pick: number) => `the connection ${pick ? 'just ends' : 'fails'}`;
      this.#end(this.#hasOpened && chooseTold(2, tell) ? [closed] : [['Event', 'error'], closed]);
    }
  }

  #end(events: Fired[]): void {
    this.#state = CLOSED;
    letGo(this.#wire);
    host.firePushEvents(this, events);
  }

  get url() {
    return this.#url;
  }

  get readyState() {
    return this.#state;
  }

  get protocol() {
    return this.#protocol;
  }

  get extensions() {
    return this.#url && '';
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(type: string) {
    if (`${type}` === 'blob' || `${type}` === 'arraybuffer') this.#binaryType = `${type}`;
  }

  /** What was sent in an earlier turn has left, or will in a task that is yet to come. */
  get bufferedAmount() {
    this.#isMetered = true;
    if (this.#unsent > 0 && !this.#isFlushing && this.#state !== CLOSED) {
      const tell = (pick: number) => `what the socket was given has ${pick ? 'yet to leave' : 'left'}`;
      const ofThisTurn = countInTurn(this.#wire, 0);
      if (this.#unsent > ofThisTurn && chooseTold(2, tell) === 0) this.#unsent = ofThisTurn;
      this.#isFlushing = this.#unsent > 0;
      if (this.#isFlushing)
        host.inTask('the sending of messages', true, () => ([this.#unsent, this.#isFlushing] = [0, false]));
    }
    return this.#unsent + this.#discarded;
  }

  send(data: unknown) {
    const failed = "Failed to execute 'send' on 'WebSocket'";
    requireArgument(arguments.length, failed);
    const message = messageOf(data);
    if (this.#state === CONNECTING)
      throw new DOMException(`${failed}: Still in CONNECTING state.`, 'InvalidStateError');
    const size = (message[2] ? packBytes(message[1]) : message[1]).length;
    if (this.#state !== OPEN) return void (this.#discarded += size);
    const ofThisTurn = countInTurn(this.#wire, size);
    this.#unsent = this.#isMetered ? this.#unsent + size : ofThisTurn;
    this.#hasCrossed ||= inboxOf(this.#wire).some(([words]) => words === CLOSE);
    sendOn(this.#wire, message);
  }

  close(given: unknown = undefined, why: unknown = undefined) {
    if (given === undefined && why !== undefined && host.wantsCloseCode()) given = 0;
    const failed = "Failed to execute 'close' on 'WebSocket': The close";
    const code = given === undefined ? NO_CODE : Math.round(Number(given));
    const reason = why === undefined ? '' : `${why}`.toWellFormed();
    if (given !== undefined && code !== NORMAL && !(code >= 3000 && code < 5000)) {
      const fault = `code must be either 1000, or between 3000 and 4999. ${code} is neither.`;
      throw new DOMException(`${failed} ${fault}`, 'InvalidAccessError');
    }
    if (packBytes(reason).length > LONGEST_REASON)
      throw new DOMException(`${failed} reason must not be greater than ${LONGEST_REASON} UTF-8 bytes.`, 'SyntaxError');
    if (this.#state === OPEN) sendOn(this.#wire, [CLOSE, code, code === NO_CODE ? '' : reason]);
    else if (this.#state === CONNECTING) this.#fail();
    if (this.#state !== CLOSED) this.#state = CLOSING;
  }

  /** The server may or may not see it open. */
  #fail(): void {
    const inbox = inboxOf(this.#wire);
    hangUp(this.#wire, true);
    inbox.splice(0, inbox.length, [END, true]);
    // A task that was to open it has other words.
    listenTo(this.#wire);
    this.#listen();
  }
}

defineTarget(WebSocket, 'CONNECTING OPEN CLOSING CLOSED', 'open error close message');
