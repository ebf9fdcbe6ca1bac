// `node:url`. https://nodejs.org/api/url.html

import { Url, format, parse, resolve } from './url-legacy.ts';
import { coded, invalidType } from '../internal/errors.ts';
import { lacks } from '../internal/natives.ts';
import { path } from '../path/path.ts';

export function fileURLToPath(given: unknown): string {
  const url = typeof given === 'string' ? new URL(given) : given;
  if (!(url instanceof URL)) throw invalidType('path', 'of type string or an instance of URL', given);
  if (url.protocol !== 'file:') throw coded(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.hostname)
    throw coded(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname))
    throw coded(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(file: string): URL {
  const whole = path.resolve(file);
  const escaped = whole.replace(/[%\\\s?#[\]^|]/g, encodeURIComponent).replaceAll('~', '%7E');
  return new URL(`file://${escaped}${file.endsWith('/') && whole !== '/' ? '/' : ''}`);
}

export function urlToHttpOptions(url: URL): Record<string, unknown> {
  const { protocol, hash, search, pathname, href, port, username, password } = url;
  return {
    ...{
      protocol,
      hostname: url.hostname.replace(/^\[|\]$/g, ''),
      hash,
      search,
      pathname,
      path: pathname + search,
      href,
    },
    ...(port && { port: Number(port) }),
    ...((username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` }),
  };
}

export const url = lacks(
  { URL, URLSearchParams, Url, fileURLToPath, format, parse, pathToFileURL, resolve, urlToHttpOptions },
  'url.',
  'resolveObject URLPattern domainToASCII domainToUnicode fileURLToPathBuffer',
);
