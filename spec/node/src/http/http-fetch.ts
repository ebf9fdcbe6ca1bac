// `fetch` to a server of the same program: a small undici over the program's own sockets. `transport.rs` calls it.

import { Source, failure } from './http-fetch-body.ts';
import { type Request, bytesOf, faultOf, without } from './http-fetch-request.ts';
import { type Head, Parser, valuesOf } from './http-parser.ts';
import { onAbort } from '../internal/abort.ts';
import { lowBytes, setImmediate } from '../internal/natives.ts';
import { isLocal } from '../net/net-addresses.ts';
import { connect } from '../net/net-connect.ts';
import { plainError } from '../net/net-errors.ts';
import { type HeaderList, fetchedResponse, isOld, setTransport } from '../net/net-loop.ts';
import { servers } from '../net/net-server.ts';
import { CONSUMER, type Consumer, OF_HTTP, textOf } from '../net/net-socket.ts';
import { connect as connectSecurely } from '../net/tls.ts';
import type { AnyStream } from '../stream/stream-life.ts';

const { fetch } = globalThis;
const MOST_REDIRECTS = 20;
/** How long undici keeps a connection that the server says nothing of, and how much sooner than it says. */
const [KEEP_ALIVE, MARGIN] = [4000, 2000];
const CLOSED = { name: 'SocketError', code: 'UND_ERR_SOCKET' };
const TOO_SHORT = { name: 'ResponseContentLengthMismatchError', code: 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH' };

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');
const isOwn = (url: URL) => /^https?:$/.test(url.protocol) && isLocal(hostOf(url));

interface Job {
  request: Request;
  resolve(response: unknown): void;
  reject(error: unknown): void;
  /** It waits to see whether a kept connection is still open. */
  isReusing: boolean;
  isSent: boolean;
  head?: Head;
  source?: Source;
}

/** By origin. A request takes the first place that is free, even if its connection is gone and a later one is kept. */
const pools: Record<string, (Link | undefined)[]> = {};

/** A connection, and the request that has it. */
class Link implements Consumer {
  #origin: string;
  #place: number;
  #isFree = false;
  #socket: AnyStream;
  #parser = new Parser();
  #job?: Job;
  /** The body is read too slowly. What the socket says meanwhile waits behind the bytes that are not parsed. */
  #pause?: { hasEnded?: boolean };

  listener = (chunk: Uint8Array) => this.#feed(textOf(chunk));

  constructor(url: URL, place: number) {
    const isSecure = url.protocol === 'https:';
    [this.#origin, this.#place] = [url.origin, place];
    pools[url.origin][place] = this;
    this.#socket = (isSecure ? connectSecurely : connect)({
      host: hostOf(url),
      port: url.port || (isSecure ? 443 : 80),
    });
    this.#socket[CONSUMER] = this;
    this.#socket.on('data', this.listener).on('timeout', () => this.#close());
    this.#socket.on('end', () => this.#hearClose());
    this.#socket.on('error', (error: unknown) => this.#hearEnd(error));
  }

  static send(request: Request): Promise<unknown> {
    const fault = faultOf(request);
    if (fault) return Promise.reject(failure('fetch failed', fault));
    const pool = (pools[request.url.origin] ??= []);
    const place = [...pool, undefined].findIndex(link => !link || link.#isFree);
    const kept = pool[place];
    return (kept ?? new Link(request.url, place)).#carry(request, kept !== undefined && !isOld());
  }

  cuts(before: string, bytes: string): number[] {
    return this.#parser.cuts(before, bytes);
  }

  /** Node 26 waits for an immediate before it trusts a kept connection, in case that has been closed. */
  #carry(request: Request, waits: boolean): Promise<unknown> {
    const { signal } = request;
    this.#isFree = false;
    this.#socket.ref().setTimeout(0);
    return new Promise((resolve, reject) => {
      const job: Job = (this.#job = { request, resolve, reject, isReusing: waits, isSent: false });
      if (waits) setImmediate(() => this.#job === job && this.#write(job));
      else if (this.#socket.connecting) this.#socket.once('connect', () => this.#write(job));
      else this.#write(job);
      onAbort(signal, () => {
        reject(signal!.reason);
        job.source?.abort(signal!.reason);
        this.#giveUp(job);
      });
    });
  }

  #write(job: Job): void {
    if (job.request.signal?.aborted) return this.#close();
    [job.isSent, this.#parser] = [true, new Parser(job.request.method)];
    this.#socket.write(bytesOf(job.request), 'latin1');
  }

  /** undici leaves a request that it has sent in its queue. So it connects again, and only then drops it. */
  #giveUp(job: Job): void {
    if (this.#job !== job || !job.isSent) return;
    this.#job = undefined;
    this.#socket.destroy().once('close', () => {
      const next = new Link(job.request.url, this.#place);
      next.#socket.once('connect', () => {
        next.#keep(KEEP_ALIVE);
        next.#isFree = true;
      });
    });
  }

  #keep(lifetime: number): void {
    this.#job = undefined;
    this.#socket.unref().setTimeout(lifetime, OF_HTTP);
  }

  #close(): void {
    const pool = pools[this.#origin];
    if (pool[this.#place] === this) pool[this.#place] = undefined;
    while (pool.length > 0 && !pool.at(-1)) pool.pop();
    this.#job = undefined;
    this.#socket.destroy();
  }

  #lose(cause: unknown): void {
    const job = this.#job;
    this.#close();
    if (job?.isReusing && !job.isSent && !job.request.signal?.aborted)
      return job.resolve(new Link(job.request.url, this.#place).#carry(job.request, false));
    job?.reject(failure('fetch failed', cause));
    job?.source?.conclude(failure('terminated', cause));
  }

  #hearClose(): void {
    if (this.#pause && this.#parser.rest) this.#pause.hasEnded = true;
    else this.#hearEnd(plainError('other side closed', CLOSED));
  }

  /** A response that was to close its connection ends with it, even by a reset. Node 20 then misses a last chunk. */
  #hearEnd(cause: unknown): void {
    const { head, source } = this.#job ?? {};
    if (!head || head.keepsAlive) return this.#lose(cause);
    const [part, hasLength] = [this.#parser.finish(), valuesOf(head.headers, 'content-length').length > 0];
    if (part?.kind !== 'error' || (!hasLength && isOld())) source?.conclude();
    else if (hasLength) cause = plainError('Response body length does not match content-length header', TOO_SHORT);
    else cause = plainError(part.reason, { name: 'HTTPParserError', code: part.code });
    this.#lose(cause);
  }

  #feed(bytes: string): void {
    this.#parser.rest += bytes;
    for (let part; !this.#pause && (part = this.#parser.next());) {
      if (!this.#job?.isSent) return this.#lose(undefined);
      if (part.kind === 'error')
        return this.#lose(plainError(part.reason, { name: 'HTTPParserError', code: part.code }));
      if (part.kind === 'head' && part.head.status! >= 200) this.#respond((this.#job.head = part.head));
      else if (part.kind === 'body') this.#add(part.bytes);
      else if (part.kind === 'end' && this.#job.head) this.#complete(this.#job.head);
    }
  }

  #add(bytes: string): void {
    const { source } = this.#job!;
    source?.add(bytes);
    if (!source?.isFull) return;
    this.#pause = {};
    this.#socket.pause();
  }

  #resume(job: Job): void {
    if (this.#job !== job || !this.#pause) return;
    const { hasEnded } = this.#pause;
    this.#pause = undefined;
    this.#socket.resume();
    this.#feed('');
    if (hasEnded) this.#hearClose();
  }

  #respond(head: Head): void {
    const job = this.#job!;
    const { request } = job;
    const [location] = [301, 302, 303, 307, 308].includes(head.status!) ? valuesOf(head.headers, 'location') : [];
    if (location !== undefined && request.redirect !== 'manual')
      return job.resolve(follow(request, head.status!, location));
    // Nobody is there to be asked for a proxy's password.
    if (head.status === 407) return job.reject(failure('fetch failed', new Error()));
    const coding = valuesOf(head.headers, 'content-encoding')[0]?.toLowerCase();
    if (request.method !== 'HEAD' && ![204, 205, 304].includes(head.status!))
      job.source = new Source(coding, { stop: () => this.#giveUp(job), resume: () => this.#resume(job) });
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
    this.#keep(lifetime);
    setImmediate(() => (this.#isFree = true));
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
  if (isOwn(url)) return Link.send(next);
  return fetch(url, { method: next.method, signal: next.signal, body: next.body && (lowBytes(next.body) as BodyInit) });
}

function transport(text: string) {
  const url = new URL(text);
  if (!isOwn(url)) return undefined;
  return (
    method: string,
    headers: HeaderList,
    body: string | null,
    redirect: string,
    cache: string,
    signal?: AbortSignal,
  ) => Link.send({ url, method, headers: headers ?? [], body, redirect, cache, signal, redirects: 0 });
}

servers.onFirst = () => setTransport(transport);
