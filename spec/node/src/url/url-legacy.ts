// The legacy half of `node:url`. https://nodejs.org/api/url.html#legacy-url-api

import { isObject, requireType } from '../internal/errors.ts';
import { refuse, lacks } from '../internal/natives.ts';
import { querystring } from '../querystring/querystring.ts';

const FIELDS = [
  'protocol',
  'slashes',
  'auth',
  'host',
  'port',
  'hostname',
  'hash',
  'search',
  'query',
  'pathname',
  'path',
  'href',
];
/** Their host follows two slashes. */
const SLASHED = /^(https?|ftp|gopher|file|wss?):$/;

export function Url(this: any): void {
  for (const field of FIELDS) this[field] = null;
}

lacks(Url.prototype, "a legacy URL's ", 'parse resolve resolveObject parseHost');

const escape = (text: string) =>
  text.replace(/[\t\n\r "'<>\\^`{|}]/g, it => `%${it.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);

/** Fills in the user and the host, and returns what follows them. */
function takeHost(url: any, text: string): string {
  const [, auth, host, rest] = text.match(/^(?:([^/?#]*)@)?([^/?#\t\n\r "%';<>\\^`{|}]*)([^]*)$/)!;
  const [, name, port] = host.match(/^(.*?)(?::(\d*))?$/)!;
  if (/:/.test(name) && !/^\[.*\]$/.test(name)) refuse('`url.parse` of a host with a port that is no number');
  const hostname = /[^\0-\x7f]/.test(name) ? new URL(`http://${name}`).hostname : name.toLowerCase();
  Object.assign(url, { auth: auth === undefined ? null : decodeURIComponent(auth), port: port || null });
  Object.assign(url, { host: hostname + (port ? `:${port}` : ''), hostname: hostname.replace(/^\[(.*)\]$/, '$1') });
  return hostname.startsWith('[') && !rest.startsWith('/') ? `/${rest}` : rest;
}

export function parse(given: any, parsesQuery?: boolean, slashesDenoteHost?: boolean): any {
  if (given instanceof Url) return given;
  requireType(given, 'string', 'url');
  const url = Reflect.construct(Url, []);
  const text = given
    .replace(/^[\0- \xa0\ufeff]+|[\0- \xa0\ufeff]+$/g, '')
    .replace(/^[^?#]*/, (start: string) => start.replaceAll('\\', '/'));
  const isSimple = !slashesDenoteHost && /^\/\/?(?!\/)[^?#@\s]*(\?[^#\s]*)?$/.test(text);
  let [, protocol = '', rest] = text.match(/^([a-z\d.+-]+:)?([^]*)$/i);
  url.protocol = (protocol = protocol.toLowerCase()) || null;
  const isHostless = protocol === 'javascript:';
  if (
    !isSimple &&
    !isHostless &&
    rest.startsWith('//') &&
    (slashesDenoteHost || protocol || /^\/\/[^@/]+@[^@/]+/.test(rest))
  )
    [url.slashes, rest] = [true, rest.slice(2)];
  if (url.slashes || (protocol && !isHostless && !SLASHED.test(protocol))) rest = takeHost(url, rest);

  const [, pathname, search, hash] = (isSimple || isHostless ? rest : escape(rest)).match(
    /^([^?#]*)(\?[^#]*)?(#[^]*)?$/,
  );
  const query = search?.slice(1);
  Object.assign(url, {
    hash: hash ?? null,
    search: search ?? null,
    query: parsesQuery ? querystring.parse(query) : (query ?? null),
  });
  url.pathname = pathname || (SLASHED.test(protocol) && url.hostname ? '/' : null);
  if (url.pathname || url.search) url.path = (url.pathname ?? '') + (url.search ?? '');
  url.href = format(url);
  return url;
}

export function format(given: any, options?: object): string {
  if (given instanceof URL) return options ? refuse('`url.format` with options') : given.href;
  const url = typeof given === 'string' ? parse(given) : given;
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : '';
  const auth = url.auth ? `${encodeURIComponent(url.auth).replaceAll('%3A', ':')}@` : '';
  const name = url.hostname?.includes(':') && !url.hostname.startsWith('[') ? `[${url.hostname}]` : url.hostname;
  let host = url.host ? auth + url.host : name ? auth + name + (url.port ? `:${url.port}` : '') : '';
  let pathname = (url.pathname ?? '').replace(/[#?]/g, encodeURIComponent);
  if (url.slashes || (SLASHED.test(protocol) && host))
    [host, pathname] = [`//${host}`, pathname.replace(/^(?=[^/])/, '/')];
  else if (protocol === 'file:') host = '//';
  const search = url.search || (isObject(url.query) ? querystring.stringify(url.query) : '');
  const marked = (text: string, mark: string) => (!text || text.startsWith(mark) ? text : mark + text);
  return protocol + host + pathname + marked(search.replaceAll('#', '%23'), '?') + marked(url.hash ?? '', '#');
}

export function resolve(from: string, to: string): string {
  const base = 'http://base.invalid';
  const whole = new URL(to, new URL(from, base)).href;
  if (!whole.startsWith(base)) return whole;
  if (from.startsWith('//') || to.startsWith('//') || !(from.startsWith('/') || to.startsWith('/')))
    refuse('`url.resolve` from a relative path');
  return whole.slice(base.length);
}

Url.prototype.format = function () {
  return format(this);
};
