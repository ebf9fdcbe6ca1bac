// The hosts beyond the program, which answer a request of `node:http` by `@respond` or the default.

import { STATUS_CODES } from './http-names.ts';
import { type Head, Parser, valuesOf } from './http-parser.ts';
import { refuse } from '../internal/natives.ts';
import { outside } from '../net/net-connect.ts';
import { End, type Reader } from '../net/net-ends.ts';
import { either, hasResponds, scriptedAnswer } from '../net/net-loop.ts';
import { servers } from '../net/net-server.ts';

class OtherHost implements Reader {
  #end: End;
  #parser = new Parser();
  #head?: Head;

  constructor(end: End) {
    this.#end = end;
  }

  readonly sight = 'nothing';
  cuts = () => [];

  data(bytes: string): void {
    this.#parser.rest += bytes;
    for (let part; this.#end.peer && (part = this.#parser.next());) {
      if (part.kind === 'error' || (part.kind === 'head' && part.head.isUpgrade))
        refuse('another protocol than HTTP, or an upgrade to one, with a host beyond the program');
      if (part.kind === 'end') this.#answer(this.#head!);
      if (part.kind !== 'head') continue;
      this.#head = part.head;
      if (valuesOf(part.head.headers, 'expect').length > 0) this.#write('HTTP/1.1 100 Continue\r\n\r\n');
    }
  }

  #write(bytes: string, then = () => {}): void {
    this.#end.write(bytes, then);
  }

  #answer({ method, url, keepsAlive }: Head): void {
    const answer = scriptedAnswer(new URL(url, 'http://localhost').href, true);
    if (!answer) return void this.#end.close(true);
    const [status, body, mayFail] = answer;
    const lines = [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, 'content-type: application/json'];
    const head = [
      ...lines,
      `content-length: ${body.length}`,
      `connection: ${keepsAlive ? 'keep-alive' : 'close'}`,
      '',
      '',
    ];
    const isLost = mayFail && !either('a body arrives whole', 'the connection is lost after the headers');
    this.#write(
      head.join('\r\n') + (isLost || method === 'HEAD' ? '' : body),
      () => (isLost || !keepsAlive) && this.end(),
    );
  }

  end(): void {
    this.#end.close();
  }

  reset(): void {
    this.#end.close();
  }
}

// A port of this machine that nobody listens on is refused, unless the program is only a client and says who answers.
outside.answer = (socket, isOnThisMachine) => {
  if (!socket._httpMessage && socket.listenerCount('free') === 0) return undefined;
  if (isOnThisMachine && (servers.areMade || !hasResponds())) return undefined;
  const end = new End('the other host');
  end.reader = new OtherHost(end);
  end.setReferenced(false);
  return end;
};
