// What both ends of a socket share, and the `@server`'s end. https://www.rfc-editor.org/rfc/rfc6455#section-7

import { brand, lacks } from '../scripted/primitives.ts';
import { END, type Item, type Wire, letGo, listenTo, packBytes, sendOn, take } from './wires.ts';
import { unpackBytes } from './wires.ts';

export const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
/** The items: with the address and the protocols; with the data and whether that is text; with a code and a reason. */
export const [OPENING, MESSAGE, CLOSE] = ['the opening of', 'a message on', 'the closing of'];
export const [NORMAL, GOING_AWAY, NO_CODE, ABNORMAL] = [1000, 1001, 1005, 1006];

const { isView } = ArrayBuffer;

export function messageOf(data: unknown): Item {
  const isBinary = isView(data) || brand(data) === 'ArrayBuffer' || brand(data) === 'Blob';
  return [MESSAGE, isBinary ? packBytes(data) : `${data}`.toWellFormed(), !isBinary];
}

interface Handler {
  open?(ws: ServerWebSocket): unknown;
  message?(ws: ServerWebSocket, data: string | Uint8Array): unknown;
  close?(ws: ServerWebSocket, code: number, reason: string): unknown;
}

class ServerWebSocket {
  #wire: Wire;
  #handler: Handler;
  #state = OPEN;
  #url: string;
  #protocol: string;

  constructor(wire: Wire, handler: Handler, url: string, protocol: string) {
    [this.#wire, this.#handler, this.#url, this.#protocol] = [wire, handler, url, protocol];
    listenTo(wire, () => this.#hear(take(wire)));
  }

  get readyState() {
    return this.#state;
  }

  get url() {
    return this.#url;
  }

  get protocol() {
    return this.#protocol;
  }

  send(data: unknown) {
    if (this.#state === OPEN) sendOn(this.#wire, messageOf(data));
  }

  close(code = NORMAL, reason = '') {
    if (this.#state !== OPEN) return;
    this.#state = CLOSING;
    sendOn(this.#wire, [CLOSE, code & 0xffff, `${reason}`]);
  }

  #hear([words, first, second]: Item): void {
    if (words === MESSAGE) {
      if (this.#state === OPEN) this.#handler.message?.(this, second ? first : unpackBytes(first));
      return;
    }
    if (words === CLOSE) this.close(first, second);
    this.#state = CLOSED;
    letGo(this.#wire);
    if (words === CLOSE) this.#handler.close?.(this, first, second);
    else this.#handler.close?.(this, first ? ABNORMAL : GOING_AWAY, '');
  }
}

lacks(
  ServerWebSocket.prototype,
  "a `@server`'s ws.",
  'subscribe unsubscribe publish isSubscribed cork terminate ping pong',
);

/** The task in which a handshake reaches the server, whose default export is `server`, or null if it has none. */
export function serve(wire: Wire, server: { websocket?: Handler } | null): void {
  const [words, url, protocol] = take(wire);
  const handler = server?.websocket;
  if (words === END || !handler) return letGo(wire, true);
  const ws = new ServerWebSocket(wire, handler, url, protocol);
  sendOn(wire, [OPENING, protocol]);
  handler.open?.(ws);
}
