// Turns what a socket receives into incoming messages, as Node's binding of llhttp does.

import { IncomingMessage, resumeSocket } from './http-incoming.ts';
import { type Head, type Part, Parser } from './http-parser.ts';
import { context, refuse, withContext } from '../internal/natives.ts';
import { plainError } from '../net/net-errors.ts';
import { readOn } from '../net/net-loop.ts';
import { bufferOf } from '../net/net-socket.ts';
import type { AnyStream, Options } from '../stream/stream-life.ts';

const MOST_HEADERS = 1000;

export const parseError = ({ code, reason }: { code: string; reason: string }, bytes: string) =>
  plainError(`Parse Error: ${reason}`, { code, reason, rawPacket: bufferOf(bytes) });

export function requireStrict(options: Options): void {
  if (options.insecureHTTPParser || (options.httpValidation ?? 'strict') !== 'strict')
    refuse('lenient parsing of HTTP');
}

export class MessageReader {
  socket: AnyStream;
  incoming: AnyStream = null;
  readonly parser: Parser;
  /** The server or the request, whose settings apply. */
  #owner: Options;
  #Message: Function;
  #onMessage: (message: AnyStream, head: Head) => void;
  #context = context();

  constructor(
    socket: AnyStream,
    owner: Options,
    onMessage: (message: AnyStream, head: Head) => void,
    Message?: Function,
  ) {
    [this.socket, this.#owner, this.#onMessage, this.#Message] = [socket, owner, onMessage, Message ?? IncomingMessage];
    this.parser = new Parser(Message ? undefined : owner.method, owner.maxHeaderSize);
  }

  /**
   * Calls `done` when the bytes are used up, are wrong, or belong to another protocol. If they come straight from the
   * connection, no script is on the stack, and so a drain follows each piece of a body.
   */
  feed(bytes: string, isStraight: boolean, done: (error?: Error) => void): void {
    const { parser } = this;
    parser.rest += bytes;
    for (let part; (part = parser.next());) {
      if (part.kind === 'error') return done(parseError(part, bytes));
      this.#take(part);
      if (part.kind === 'end' && this.incoming?.upgrade) break;
      if (part.kind === 'body' && isStraight) return readOn('the rest of a request', () => this.feed('', true, done));
    }
    done();
  }

  /** The connection has ended. Gives an error if that was inside a message. */
  finish(): Error | undefined {
    const part = this.parser.finish();
    if (part?.kind === 'error') return parseError(part, '');
    if (part) this.#take(part);
  }

  #take(part: Part): void {
    const { stage } = this.parser;
    // An exception in a listener ends the parsing for good.
    this.parser.stage = 'failed';
    withContext(this.#context, () => {
      if (part.kind === 'head') this.#begin(part.head);
      else if (part.kind === 'end') this.#complete(part.trailers);
      else if (part.kind === 'body' && this.incoming?._dumped === false && !this.incoming.push(bufferOf(part.bytes)))
        this.socket?.pause();
    });
    this.parser.stage = stage;
  }

  #begin(head: Head): void {
    const [message, [major, minor]]: [AnyStream, number[]] = [
      Reflect.construct(this.#Message, [this.socket]),
      head.version,
    ];
    Object.assign(message, { httpVersionMajor: major, httpVersionMinor: minor, httpVersion: `${major}.${minor}` });
    Object.assign(message, {
      url: head.url,
      upgrade: head.isUpgrade,
      joinDuplicateHeaders: this.#owner.joinDuplicateHeaders,
    });
    Object.assign(
      message,
      head.method ? { method: head.method } : { statusCode: head.status, statusMessage: head.reason },
    );
    const most = (this.#owner.maxHeadersCount ?? MOST_HEADERS) || Infinity;
    message._addHeaderLines(head.headers, Math.min(head.headers.length, 2 * most));
    this.incoming = message;
    this.#onMessage(message, head);
  }

  #complete(trailers: string[]): void {
    const { incoming } = this;
    if (incoming) {
      incoming.complete = true;
      if (trailers.length > 0) incoming._addHeaderLines(trailers, trailers.length);
      incoming.push(null);
    }
    resumeSocket(this.socket);
  }

  /** What is left for the protocol that takes over. */
  takeRest(): Uint8Array {
    return bufferOf(this.parser.rest);
  }

  free(): void {
    if (this.socket) this.socket.parser = null;
    this.socket = this.incoming = null;
  }
}
