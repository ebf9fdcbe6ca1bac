// `fetch` to a server of the same program: a small undici over the program's own sockets. `transport.rs` calls it.

import { type Head, Parser, valuesOf } from './http-parser.ts';
import { onAbort } from '../internal/abort.ts';
import { deflate, latin1Text, lowBytes, refuse, setImmediate } from '../internal/natives.ts';
import { ofNode } from '../internal/realm.ts';
import { isLocal } from '../net/net-addresses.ts';
import { connect } from '../net/net-connect.ts';
import { plainError } from '../net/net-errors.ts';
import { type HeaderList, fetchedResponse, setTransport } from '../net/net-loop.ts';
import { servers } from '../net/net-server.ts';
import { CONSUMER, type Consumer, OF_HTTP, textOf } from '../net/net-socket.ts';
import { connect as connectSecurely } from '../net/tls.ts';
import type { AnyStream } from '../stream/stream-life.ts';

interface Request {
  url: URL;
  method: string;
  headers: string[];
  body: string | null;
  redirect: string;
  signal?: AbortSignal;
  redirects: number;
}

const { fetch } = globalThis;
const MOST_REDIRECTS = 20;
/** How long undici keeps a connection that the server says nothing of, and how much sooner than it says. */
const [KEEP_ALIVE, MARGIN] = [4000, 2000];
const USUAL_HEADERS = Object.entries({
  ...{ accept: '*/*', 'accept-language': '*', 'sec-fetch-mode': 'cors', 'user-agent': 'node' },
  'accept-encoding': 'gzip, deflate',
});

const failure = (message: string, cause: unknown) => ofNode(new TypeError(message, { cause }));
const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');
const isOwn = (url: URL) => /^https?:$/.test(url.protocol) && isLocal(hostOf(url));
const without = (headers: string[], names: RegExp) => headers.filter((_, at) => !names.test(headers[at & ~1]));

/** A body as far as it has come. Each copy of the response reads it from the start. */
class Source {
  #chunks: string[] = [];
  #outcome?: { error?: unknown };
  #waiting: (() => void)[] = [];
  #copies = 1;
  #stop: () => void;
  /** A compressed body comes at its end. */
  #coding?: string;

  constructor(coding: string | undefined, stop: () => void) {
    if (coding && !/^((x-)?gzip|deflate|identity)$/.test(coding)) refuse(`a response in the coding \`${coding}\``);
    [this.#coding, this.#stop] = [coding === 'identity' ? undefined : coding, stop];
  }

  add(bytes: string): void {
    this.#chunks.push(bytes);
    this.#wake();
  }

  conclude(error?: unknown): void {
    if (this.#outcome) return;
    if (this.#coding && !error) {
      const bytes = deflate('unzip', lowBytes(this.#chunks.join('')), -1);
      if (typeof bytes === 'string') error = failure('terminated', bytes);
      else this.#chunks = [latin1Text(bytes, 0xff)];
    }
    this.#outcome = { error };
    this.#wake();
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  async #until(hasCome: () => boolean): Promise<void> {
    while (!this.#outcome && !hasCome()) await new Promise<void>(resolve => this.#waiting.push(resolve));
    if (this.#outcome?.error) throw this.#outcome.error;
  }

  async read(index: number): Promise<IteratorResult<Uint8Array>> {
    await this.#until(() => !this.#coding && index < this.#chunks.length);
    return index < this.#chunks.length
      ? { value: lowBytes(this.#chunks[index]), done: false }
      : { value: undefined, done: true };
  }

  async whole<T>(convert: (bytes: string) => T): Promise<T> {
    await this.#until(() => false);
    return convert(this.#chunks.join(''));
  }

  tee(): void {
    this.#copies++;
  }

  cancel(): void {
    if (--this.#copies > 0) return;
    if (!this.#outcome) this.#stop();
    [this.#chunks, this.#outcome] = [[], {}];
    this.#wake();
  }
}

interface Job {
  request: Request;
  resolve(response: unknown): void;
  reject(error: unknown): void;
  head?: Head;
  source?: Source;
}

/** By origin. */
const idle: Record<string, Link[]> = {};

/** A connection, and the request that has it. */
class Link implements Consumer {
  #origin: string;
  #socket: AnyStream;
  #parser = new Parser();
  #job?: Job;

  listener = (chunk: Uint8Array) => this.#feed(textOf(chunk));

  constructor(url: URL) {
    const isSecure = url.protocol === 'https:';
    this.#origin = url.origin;
    this.#socket = (isSecure ? connectSecurely : connect)({
      host: hostOf(url),
      port: url.port || (isSecure ? 443 : 80),
    });
    this.#socket[CONSUMER] = this;
    this.#socket.on('data', this.listener).on('end', () => this.#hearEnd());
    this.#socket.on('error', (error: unknown) => this.#lose(error)).on('timeout', () => this.#close());
  }

  static for(url: URL): Link {
    return idle[url.origin]?.shift() ?? new Link(url);
  }

  cuts(before: string, bytes: string): number[] {
    return this.#parser.cuts(before, bytes);
  }

  carry(request: Request): Promise<unknown> {
    const { url, method, headers, body, signal } = request;
    const usual = USUAL_HEADERS.filter(([name]) => valuesOf(headers, name).length === 0).flat();
    const length = body !== null || /^(POST|PUT|PATCH)$/.test(method) ? ['content-length', body?.length ?? 0] : [];
    const own = without(headers, /^(host|connection|content-length)$/i);
    const connection = method === 'HEAD' ? 'close' : (valuesOf(headers, 'connection')[0] ?? 'keep-alive');
    const lines = ['host', url.host, 'connection', connection, ...own, ...usual, ...length];
    const head = lines.map((text, at) => (at % 2 ? `${text}\r\n` : `${text}: `)).join('');
    this.#parser = new Parser(method);
    this.#socket.ref().setTimeout(0);
    this.#socket.write(`${method} ${url.pathname}${url.search} HTTP/1.1\r\n${head}\r\n${body ?? ''}`, 'latin1');
    return new Promise((resolve, reject) => {
      const job: Job = (this.#job = { request, resolve, reject });
      onAbort(signal, () => {
        reject(signal!.reason);
        job.source?.conclude(signal!.reason);
        if (this.#job === job) this.#close();
      });
    });
  }

  #close(): void {
    if (idle[this.#origin]) idle[this.#origin] = idle[this.#origin].filter(link => link !== this);
    this.#job = undefined;
    this.#socket.destroy();
  }

  #lose(cause: unknown): void {
    this.#job?.reject(failure('fetch failed', cause));
    this.#job?.source?.conclude(failure('terminated', cause));
    this.#close();
  }

  #hearEnd(): void {
    if (this.#parser.finish()?.kind === 'end') this.#job?.source?.conclude();
    this.#lose(plainError('other side closed', { name: 'SocketError', code: 'UND_ERR_SOCKET' }));
  }

  #feed(bytes: string): void {
    this.#parser.rest += bytes;
    for (let part; (part = this.#parser.next());) {
      if (!this.#job) return this.#close();
      if (part.kind === 'error')
        return this.#lose(plainError(part.reason, { name: 'HTTPParserError', code: part.code }));
      if (part.kind === 'head' && part.head.status! >= 200) this.#respond((this.#job.head = part.head));
      else if (part.kind === 'body') this.#job.source?.add(part.bytes);
      else if (part.kind === 'end' && this.#job.head) this.#complete(this.#job.head);
    }
  }

  #respond(head: Head): void {
    const job = this.#job!;
    const { request } = job;
    const [location] = [301, 302, 303, 307, 308].includes(head.status!) ? valuesOf(head.headers, 'location') : [];
    if (location !== undefined && request.redirect !== 'manual')
      return job.resolve(follow(request, head.status!, location));
    if (request.method !== 'HEAD' && ![204, 205, 304].includes(head.status!))
      job.source = new Source(
        valuesOf(head.headers, 'content-encoding')[0]?.toLowerCase(),
        () => this.#job === job && this.#close(),
      );
    const url = request.url.href.replace(/#.*/, '');
    job.resolve(fetchedResponse(head.status!, head.reason!, head.headers, url, request.redirects > 0, job.source));
  }

  /** undici waits for an immediate, in case the server closes the connection with its answer. */
  #complete({ keepsAlive, headers }: Head): void {
    const { source, request } = this.#job!;
    source?.conclude();
    const seconds = /timeout=(\d+)/.exec(valuesOf(headers, 'keep-alive')[0])?.[1];
    const lifetime = seconds ? Number(seconds) * 1000 - MARGIN : KEEP_ALIVE;
    if (!keepsAlive || lifetime <= 0 || request.method === 'HEAD') return this.#close();
    this.#job = undefined;
    this.#socket.unref().setTimeout(lifetime, OF_HTTP);
    setImmediate(() => this.#socket.destroyed || (idle[this.#origin] ??= []).push(this));
  }
}

/** https://fetch.spec.whatwg.org/#http-redirect-fetch */
async function follow(request: Request, status: number, location: string): Promise<unknown> {
  const url = URL.parse(location, request.url);
  const fault =
    request.redirect === 'error'
      ? 'unexpected redirect'
      : request.redirects === MOST_REDIRECTS
        ? 'redirect count exceeded'
        : '';
  if (fault || !url) throw failure('fetch failed', new Error(fault || 'Invalid URL'));
  const next = { ...request, url, redirects: request.redirects + 1 };
  if (url.origin !== request.url.origin) next.headers = without(next.headers, /^((proxy-)?authorization|cookie)$/i);
  if (status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST')
    Object.assign(next, { method: 'GET', body: null, headers: without(next.headers, /^content-/i) });
  if (isOwn(url)) return Link.for(url).carry(next);
  return fetch(url, { method: next.method, signal: next.signal, body: next.body && (lowBytes(next.body) as BodyInit) });
}

function transport(text: string) {
  const url = new URL(text);
  if (!isOwn(url)) return undefined;
  return (method: string, headers: HeaderList, body: string | null, redirect: string, signal?: AbortSignal) =>
    Link.for(url).carry({ url, method, headers: headers ?? [], body, redirect, signal, redirects: 0 });
}

servers.onFirst = () => setTransport(transport);
