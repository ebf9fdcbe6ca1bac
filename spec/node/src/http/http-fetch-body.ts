// The body of a response that `fetch` gets over a socket. `transport.rs` calls it a source.

import { deflate, latin1Text, lowBytes, refuse } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';
import { isOld, pick } from '../net/net-loop.ts';
import { tick } from '../stream/stream-life.ts';

export const failure = (message: string, cause: unknown) => ofNode(new TypeError(message, { cause }));

/** What a body asks of its connection. */
interface Feeder {
  stop(): void;
  resume(): void;
}

/** The high-water marks of a `Readable`. */
const [OLD_MARK, MARK] = [16384, 65536];

/** A body as far as it has come. Each copy of the response reads it from the start. */
export class Source {
  /** What reads have given, and what has come since. */
  #given: string[] = [];
  #chunks: string[] = [];
  #outcome?: { error?: unknown; isAborted?: boolean };
  #isReadToEnd = false;
  #waiting: (() => void)[] = [];
  #copies = 1;
  #feeder: Feeder;
  #isWanted = false;
  /** Node 20 marks a response as aborted, unless the end of its body has come in a later turn than its head. */
  #marksAbort = true;
  #isNew = true;
  /** Of a compressed body: all that has come, and how many bytes that has given. */
  #coded?: { coding: string; bytes: string; decoded: number };

  constructor(coding: string | undefined, feeder: Feeder) {
    if (coding && !/^((x-)?gzip|deflate|identity)$/.test(coding)) refuse(`a response in the coding \`${coding}\``);
    this.#feeder = feeder;
    queueMicrotask(() => (this.#isNew = false));
    if (coding && coding !== 'identity') this.#coded = { coding, bytes: '', decoded: 0 };
  }

  add(bytes: string): void {
    if (this.#outcome) return;
    const chunk = this.#coded ? this.#decode(bytes) : bytes;
    if (chunk) this.#chunks.push(chunk);
    this.#wake();
  }

  /** So much is unread that undici stops parsing. */
  get isFull(): boolean {
    const size = this.#isWanted ? 0 : this.#chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    return size >= MARK || (size >= OLD_MARK && isOld());
  }

  /** undici takes `deflate` with or without its header, and a stream that is cut short. */
  #decode(more: string): string {
    const coded = this.#coded!;
    coded.bytes += more;
    const hasHeader = (coded.bytes.charCodeAt(0) & 15) === 8;
    const method = coded.coding !== 'deflate' ? 'gunzip' : hasHeader ? 'inflate' : 'inflateRaw';
    const all = deflate(method, lowBytes(coded.bytes), -1, true);
    if (typeof all === 'string') this.conclude(failure('terminated', all));
    const chunk = typeof all === 'string' ? '' : latin1Text(all, 0xff).slice(coded.decoded);
    coded.decoded += chunk.length;
    return chunk;
  }

  conclude(error?: unknown): void {
    this.#marksAbort &&= this.#isNew || this.#outcome !== undefined;
    this.#outcome ??= { error };
    this.#wake();
  }

  /** What has come and is not read is lost too. Once a copy has been read, only Node 20 takes it from the others. */
  abort(reason: unknown): void {
    if (!this.#isReadToEnd && !this.#outcome?.error) this.#outcome = { error: reason, isAborted: this.#marksAbort };
    else if (this.#isReadToEnd && this.#copies > 1 && isOld())
      this.#outcome = { error: ofNode(new TypeError('Body is unusable: Body has already been read')) };
    this.#wake();
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  async #until(hasCome: () => boolean): Promise<void> {
    while (!this.#outcome && !hasCome()) await new Promise<void>(resolve => this.#waiting.push(resolve));
    // A `Readable` is behind the stream, and tells of its end in a tick.
    if (!this.#outcome?.error && !hasCome()) await new Promise(tick);
  }

  async read(index: number): Promise<IteratorResult<Uint8Array>> {
    await this.#until(() => index < this.#given.length + this.#chunks.length);
    if (this.#outcome?.error) throw this.#outcome.error;
    while (index >= this.#given.length && this.#chunks.length > 0) this.#given.push(this.#take());
    if (index >= this.#given.length) {
      this.#isReadToEnd = true;
      return { value: undefined, done: true };
    }
    const value = lowBytes(this.#given[index]);
    if (!this.isFull) this.#feeder.resume();
    // With no other reader, the earlier chunks would only tell states apart.
    if (this.#copies === 1) this.#given[index] = '';
    return { value, done: false };
  }

  /** Node 20 joins what has come by the time that its stream pulls. */
  #take(): string {
    const counts = this.#chunks.length > 1 && isOld() ? this.#chunks.map((_, at) => at + 1) : [1];
    return this.#chunks
      .splice(
        0,
        pick(counts, count => `a read of a body gives ${count} of its chunks`),
      )
      .join('');
  }

  async whole<T>(convert: (bytes: string) => T): Promise<T> {
    if (this.#outcome?.isAborted && isOld()) throw new DOMException('The operation was aborted.', 'AbortError');
    this.#isWanted = true;
    this.#feeder.resume();
    await this.#until(() => false);
    if (this.#outcome!.error) throw this.#outcome!.error;
    this.#isReadToEnd = true;
    return convert(this.#given.join('') + this.#chunks.join(''));
  }

  tee(): void {
    this.#copies++;
  }

  cancel(): void {
    if (--this.#copies > 0) return;
    if (!this.#outcome) this.#feeder.stop();
    [this.#chunks, this.#outcome, this.#isReadToEnd] = [[], {}, true];
    this.#wake();
  }
}
