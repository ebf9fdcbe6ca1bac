// `dns.lookup`. https://nodejs.org/api/dns.html#dnslookuphostname-options-callback

import { requireType } from '../internal/errors.ts';
import { type Callback, assume, hide, lacks, process, refuse, startIo } from '../internal/natives.ts';
import { ELSEWHERE, LOOPBACK, isIP, isLocalName } from '../net/net-addresses.ts';
import { plainError } from '../net/net-errors.ts';
import { promisified } from '../timers/timers.ts';

interface Found {
  address: string;
  family: number;
}

type Options = number | { all?: boolean; family?: number | string };

/** RFC 6761 keeps these names from ever having an address. */
const isUnknown = (host: string) => /(^|\.)invalid\.?$/i.test(host);

function find(host: string, options: Options | undefined, answer: (error: Error | null, found?: Found) => void): void {
  requireType(host, 'string', 'hostname');
  if (!host) refuse('looking up an empty name');
  if (isIP(host)) return process.nextTick(answer, null, { address: host, family: isIP(host) });
  const isV6 = [6, 'IPv6'].includes((typeof options === 'object' ? options?.family : options)!);
  if (isV6 && !isLocalName(host)) refuse("looking up another host's IPv6 address");
  assume(`\`localhost\` is ${LOOPBACK}, a name in \`.invalid\` is not found, and every other host is at ${ELSEWHERE}.`);
  startIo(`the address of ${host}`, () => {
    const fields = { errno: -3008, code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname: host };
    if (isUnknown(host)) return answer(plainError(`getaddrinfo ENOTFOUND ${host}`, fields));
    answer(null, { address: isV6 ? '::1' : isLocalName(host) ? LOOPBACK : ELSEWHERE, family: isV6 ? 6 : 4 });
  });
}

const wantsAll = (options?: Options) => typeof options === 'object' && options?.all;

function lookup(host: string, ...rest: any[]): void {
  const [callback, options]: [Callback, Options?] = [rest.pop(), rest[0]];
  requireType(callback, 'function', 'callback');
  find(host, options, (error, found) => {
    if (error) callback(error);
    else if (wantsAll(options)) callback(null, [found]);
    else callback(null, found!.address, found!.family);
  });
}

const lookupLater = (host: string, options?: Options) =>
  new Promise((resolve, reject) => {
    if (isIP(host))
      resolve(wantsAll(options) ? [{ address: host, family: isIP(host) }] : { address: host, family: isIP(host) });
    else find(host, options, (error, found) => (error ? reject(error) : resolve(wantsAll(options) ? [found] : found)));
  });
hide(lookup, promisified, lookupLater);

const CODES = `NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE NOMEM
  DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED`;
const codes = { ...Object.fromEntries(CODES.split(/\s+/).map(name => [name, `E${name}`])), EOF: 'EOF' };
/** With one address for each name, their order makes no difference. */
const order = { name: 'verbatim' };
const shared = {
  ...codes,
  getDefaultResultOrder: () => order.name,
  setDefaultResultOrder: (name: string) => void (order.name = name),
};
const MISSING = `lookupService Resolver setServers getServers resolve resolve4 resolve6 resolveAny resolveCaa resolveCname
  resolveMx resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv resolveTlsa resolveTxt reverse`;

export const promises = lacks({ lookup: lookupLater, ...shared }, 'dns.promises.', MISSING);
export const dns = lacks({ lookup, ...shared, ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8, promises }, 'dns.', MISSING);
