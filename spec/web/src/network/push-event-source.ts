// `eventsource`. https://html.spec.whatwg.org/multipage/server-sent-events.html

import { DOMException, type Fired, type Receiver, URL, defineTarget, host, requireArgument } from './push-host.ts';
import { END, type Packed, type Wire, inboxOf, letGo, listenTo, packBytes, take, unpackBytes } from './wires.ts';

const [CONNECTING, OPEN, CLOSED] = [0, 1, 2];
/** In milliseconds. The standard leaves the first wait open, and it is given Chromium's. */
const [USUAL_WAIT, FIREFOX_WAIT, FIREFOX_SHORTEST, LONGEST] = [3000, 5000, 500, 2 ** 31 - 1];
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** What is known of one response. */
class Parser {
  /** The bytes of a line that has not ended. */
  rest: Packed = '';
  isAtStart = true;
  /** The last line ended with a return, so a line feed may belong to it. */
  skipsFeed = false;
  type = '';
  data?: string;
  id: string;

  constructor(id: string) {
    this.id = id;
  }

  nextLine(): string | undefined {
    if (this.skipsFeed && this.rest) [this.rest, this.skipsFeed] = [this.rest.replace(/^\n/, ''), false];
    const end = this.rest.search(/[\r\n]/);
    if (end < 0) return undefined;
    const line = this.rest.slice(this.isAtStart && this.rest.startsWith(BYTE_ORDER_MARK) ? 3 : 0, end);
    [this.skipsFeed, this.isAtStart, this.rest] = [this.rest[end] === '\r', false, this.rest.slice(end + 1)];
    return decoder.decode(unpackBytes(line));
  }
}

export class EventSource extends EventTarget {
  #url: string;
  #withCredentials: boolean;
  #state = CONNECTING;
  #wait?: number;
  #lastId = '';
  #wire?: Wire;

  constructor(url: unknown, init: { withCredentials?: unknown } | undefined = undefined) {
    super();
    const failed = "Failed to construct 'EventSource'";
    requireArgument(arguments.length, failed);
    const resolved = host.resolveUrl(`${url}`);
    this.#withCredentials = Boolean(init?.withCredentials);
    if (!resolved) throw new DOMException(`${failed}: The URL '${url}' is invalid.`, 'SyntaxError');
    this.#url = resolved;
    this.#request();
  }

  #request(): void {
    host.requestEvents(this.#url, packBytes(this.#lastId), this.#receive);
  }

  #receive: Receiver = (wire, status, type, url) => {
    if (!wire) return /^https?:/.test(this.#url) ? this.#reconnect() : this.#fail();
    this.#wire = wire;
    if (status !== 200 || !/^\s*text\/event-stream\s*(;|$)/i.test(type!)) return this.#fail();
    const [parser, { origin }] = [new Parser(this.#lastId), new URL(url!)];
    this.#state = OPEN;
    listenTo(wire, () => this.#hear(wire, parser, origin));
    host.firePushEvents(this, [['Event', 'open']]);
  };

  /** The network may cut the stream anywhere, so each event takes a task and a delay of its own. */
  #hear(wire: Wire, parser: Parser, origin: string): void {
    const [words, bytes] = take(wire);
    if (words === END) return this.#reconnect();
    parser.rest += bytes;
    for (let line; (line = parser.nextLine()) !== undefined;) {
      const event = line ? this.#readField(parser, line) : this.#endEvent(parser, origin);
      if (!event) continue;
      if (parser.rest) inboxOf(wire).unshift([words, parser.rest]);
      parser.rest = '';
      return host.firePushEvents(this, [event]);
    }
  }

  #readField(parser: Parser, line: string): undefined {
    const colon = line.includes(':') ? line.indexOf(':') : line.length;
    const [name, value] = [line.slice(0, colon), line.slice(colon + (line[colon + 1] === ' ' ? 2 : 1))];
    if (name === 'event') parser.type = value;
    else if (name === 'data') parser.data = parser.data === undefined ? value : `${parser.data}\n${value}`;
    else if (name === 'id' && !value.includes('\0')) parser.id = value;
    else if (name === 'retry' && /^\d+$/.test(value)) this.#wait = Math.min(Number(value), LONGEST);
  }

  #endEvent(parser: Parser, origin: string): Fired | undefined {
    const { type, data, id } = parser;
    [parser.type, parser.data] = ['', undefined];
    if (data === undefined && id !== this.#lastId && host.pushesAsFirefox()) parser.id = this.#lastId;
    else this.#lastId = id;
    return data === undefined ? undefined : ['MessageEvent', type || 'message', data, origin, id];
  }

  #reconnect(): void {
    this.#disconnect(CONNECTING);
    const asked = this.#wait;
    const isFirefox = (asked === undefined || asked < FIREFOX_SHORTEST) && host.pushesAsFirefox();
    const wait = isFirefox ? (asked === undefined ? FIREFOX_WAIT : FIREFOX_SHORTEST) : (asked ?? USUAL_WAIT);
    host.reconnectAfter(wait, this.#receive, () => this.#request());
    host.firePushEvents(this, [['Event', 'error']]);
  }

  #fail(): void {
    this.#disconnect(CLOSED);
    host.firePushEvents(this, [['Event', 'error']]);
  }

  #disconnect(state: number): void {
    if (this.#wire) letGo(this.#wire);
    [this.#wire, this.#state] = [undefined, state];
  }

  get url() {
    return this.#url;
  }

  get withCredentials() {
    return this.#withCredentials;
  }

  get readyState() {
    return this.#state;
  }

  close() {
    if (this.#state === CONNECTING) host.abandonEvents(this.#receive);
    this.#disconnect(CLOSED);
  }
}

defineTarget(EventSource, 'CONNECTING OPEN CLOSED', 'open message error');
