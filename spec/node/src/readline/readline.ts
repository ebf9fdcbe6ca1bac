// `node:readline`, for reading the lines of a stream. https://nodejs.org/api/readline.html

import { onAbort } from '../internal/abort.ts';
import { FIRST_VALUE, events } from '../events/events.ts';
import { type Callback, isVersion2, lacks, process, refuse } from '../internal/natives.ts';
import { type AnyStream, type Options, isOld } from '../stream/stream-life.ts';
import { StringDecoder } from '../string_decoder/string-decoder.ts';

const Emitter: any = events;
const { now } = Date;
/** How long after a CR an LF still belongs to it, unless the program allows more. */
const LEAST_DELAY = 100;

class Interface extends Emitter {
  input: AnyStream;
  terminal = false;
  paused = false;
  closed = false;
  #decoder = new StringDecoder();
  #open = '';
  /** If the last chunk ended in a CR: until when an LF belongs to that. */
  #pairsUntil?: number;
  #lines?: AsyncIterableIterator<string>;

  constructor(given: Options, output?: unknown) {
    super();
    const options = given?.input ? given : { input: given, output };
    if (options.output || options.terminal) refuse('`readline` with an `output` or a terminal');
    const input = (this.input = options.input);
    if (options.signal?.aborted) process.nextTick(() => this.close());
    else
      this.once(
        'close',
        onAbort(options.signal, () => this.close()),
      );
    const listeners: Record<string, Callback> = {
      error: error => this.emit('error', error),
      data: chunk => this.#receive(this.#decoder.write(chunk), options.crlfDelay),
      end: () => {
        if (this.#open) this.emit('line', this.#open);
        this.close();
      },
    };
    for (const [name, listener] of Object.entries(listeners)) {
      input.on(name, listener);
      this.once('close', () => input.removeListener(name, listener));
    }
    input.resume();
  }

  #receive(text: string, delay = LEAST_DELAY): void {
    if (text === '') return;
    const until = this.#pairsUntil;
    if (until !== undefined && text.startsWith('\n') && (until === Infinity || now() <= until)) text = text.slice(1);
    this.#pairsUntil = undefined;
    if (text.endsWith('\r'))
      this.#pairsUntil = delay === Infinity || !isVersion2() ? Infinity : now() + Math.max(delay, LEAST_DELAY);
    const endsAtSeparators = /[\u2028\u2029]/.test(text) && !isOld();
    const lines = (this.#open + text).split(endsAtSeparators ? /\r\n|[\n\r\u2028\u2029]/ : /\r\n|[\n\r]/);
    this.#open = lines.pop()!;
    for (const line of lines) this.emit('line', line);
  }

  #switch(how: 'pause' | 'resume'): this | undefined {
    if (this.closed) refuse(`\`${how}\` on a closed \`readline\` interface`);
    if (this.paused === (how === 'pause')) return;
    this.input[how]();
    this.paused = !this.paused;
    this.emit(how);
    return this;
  }

  pause() {
    return this.#switch('pause');
  }

  resume() {
    return this.#switch('resume');
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit('close');
  }

  [Symbol.asyncIterator]() {
    return (this.#lines ??= Emitter.on(this, 'line', { close: ['close'], highWaterMark: 1024, [FIRST_VALUE]: true }));
  }
}
lacks(Interface.prototype, "readline's ", 'question prompt setPrompt getPrompt write getCursorPos line cursor history');

export const readline = lacks(
  { Interface, createInterface: (options: Options, output?: unknown) => new Interface(options, output) },
  'readline.',
  'clearLine clearScreenDown cursorTo emitKeypressEvents moveCursor promises Readline',
);
