// What undici writes for a request of `fetch`.

import { valuesOf } from './http-parser.ts';
import { refuse } from '../internal/natives.ts';
import { plainError } from '../net/net-errors.ts';
import { isOld } from '../net/net-loop.ts';

export interface Request {
  url: URL;
  method: string;
  headers: string[];
  body: string | null;
  redirect: string;
  cache: string;
  signal?: AbortSignal;
  redirects: number;
}

const USUAL = { accept: '*/*', 'accept-language': '*', 'sec-fetch-mode': 'cors', 'user-agent': 'node' };
const CONDITION = /^if-((un)?modified-since|(none-)?match|range)$/i;

export const without = (headers: string[], names: RegExp) => headers.filter((_, at) => !names.test(headers[at & ~1]));

/** The headers that undici keeps for itself. */
export function faultOf({ headers, body }: Request): unknown {
  const has = (name: string) => valuesOf(headers, name).length > 0;
  const isOdd = (connection: string) => !/^(close|keep-alive)$/i.test(connection) && isOld();
  const name =
    ['transfer-encoding', 'keep-alive', 'upgrade'].find(has) ??
    (valuesOf(headers, 'connection').some(isOdd) ? 'connection' : undefined);
  if (name) return plainError(`invalid ${name} header`, { name: 'InvalidArgumentError', code: 'UND_ERR_INVALID_ARG' });
  if (has('expect'))
    return plainError('expect header not supported', { name: 'NotSupportedError', code: 'UND_ERR_NOT_SUPPORTED' });
  if (body && valuesOf(headers, 'content-length').some(length => Number(length) !== body.length))
    refuse('a `fetch` whose `Content-Length` is not that of its body');
  return undefined;
}

/** https://fetch.spec.whatwg.org/#http-network-or-cache-fetch */
function defaults({ headers, cache }: Request): string[] {
  const isConditional = cache === 'default' && without(headers, CONDITION).length < headers.length;
  const all: Record<string, string> = { ...USUAL };
  if (cache === 'no-cache') all['cache-control'] = 'max-age=0';
  if (isConditional || cache === 'no-store' || cache === 'reload') all['cache-control'] = all.pragma = 'no-cache';
  all['accept-encoding'] = valuesOf(headers, 'range').length > 0 ? 'identity' : 'gzip, deflate';
  return Object.entries(all)
    .filter(([name]) => valuesOf(headers, name).length === 0)
    .flat();
}

export function bytesOf(request: Request): string {
  const { url, method, headers, body } = request;
  const length = body !== null || /^(POST|PUT|PATCH)$/.test(method) ? ['content-length', body?.length ?? 0] : [];
  const own = without(headers, /^(host|connection|content-length)$/i);
  const closes = method === 'HEAD' || /\bclose\b/i.test(valuesOf(headers, 'connection').join());
  const lines = [
    'host',
    url.host,
    'connection',
    closes ? 'close' : 'keep-alive',
    ...own,
    ...defaults(request),
    ...length,
  ];
  const head = lines.map((text, at) => (at % 2 ? `${text}\r\n` : `${text}: `)).join('');
  return `${method} ${url.pathname}${url.search} HTTP/1.1\r\n${head}\r\n${body ?? ''}`;
}
