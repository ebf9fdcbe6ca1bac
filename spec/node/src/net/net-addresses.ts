// IP addresses and ports, as text.

import { coded, received } from '../internal/errors.ts';

export const LOOPBACK = '127.0.0.1';
/** ASSUMPTION: every other host has this address, which RFC 5737 keeps for examples. */
export const ELSEWHERE = '192.0.2.1';

export function isIPv4(text: unknown): boolean {
  const parts = `${text}`.split('.');
  return parts.length === 4 && parts.every(part => /^(0|[1-9]\d{0,2})$/.test(part) && Number(part) < 256);
}

/** RFC 4291, section 2.2, perhaps with a zone. */
export function isIPv6(text: unknown): boolean {
  const halves = `${text}`.replace(/%[\da-z.:-]+$/i, '').split('::');
  const groups = halves.flatMap(half => (half ? half.split(':') : []));
  if (halves.at(-1) && groups.length > 0 && isIPv4(groups.at(-1))) groups.splice(-1, 1, '0', '0');
  const isWhole = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return isWhole && groups.every(group => /^[\da-f]{1,4}$/i.test(group));
}

export const isIP = (text: unknown): number => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0);

export const familyOf = (address: string): string => (address.includes(':') ? 'IPv6' : 'IPv4');

export const isAny = (address: string): boolean => address === '::' || address === '0.0.0.0';

export const isLocalName = (host: string): boolean => /(^|\.)localhost\.?$/i.test(host);

/** Whether an address or a name leads to this machine. */
export const isLocal = (host: string): boolean =>
  isLocalName(host) || isAny(host) || host === '::1' || /^(::ffff:)?127\.\d+\.\d+\.\d+$/.test(host);

export function portOf(given: unknown, name: string): number {
  const port = typeof given === 'number' || (typeof given === 'string' && given.trim()) ? Number(given) : NaN;
  if (Number.isInteger(port) && port >= 0 && port < 65536) return port;
  throw coded(RangeError, 'ERR_SOCKET_BAD_PORT', `${name} should be >= 0 and < 65536. Received ${received(given)}.`);
}
