// `socket.connect`: from a host's name to a connection. https://nodejs.org/api/net.html#socketconnect

import { LOOPBACK, isIP, isLocal, isLocalName, portOf } from './net-addresses.ts';
import { End } from './net-ends.ts';
import { type Address, type Code, socketError } from './net-errors.ts';
import { assumeNobodyListens } from './net-loop.ts';
import { destination, isRefused, listenerAt, wasGivenOut } from './net-ports.ts';
import { OF_HTTP, Socket, attach, touch } from './net-socket.ts';
import { dns } from '../dns/dns.ts';
import { coded, invalidType, isObject } from '../internal/errors.ts';
import { type Callback, refuse } from '../internal/natives.ts';
import { isWorker } from '../worker_threads/threads.ts';
import { type AnyStream, type Options, mixIn, tick } from '../stream/stream-life.ts';

const NORMALIZED = Symbol('normalizedArgs');

/** The arguments of `connect` or `listen`, as options and a listener. */
export function normalize(values: any[]): [Options, Callback | null] {
  const [first, second] = values;
  if (first?.[NORMALIZED]) return first;
  const isPath = typeof first === 'string' && !(Number(first) >= 0);
  const plain = isPath ? { path: first } : { port: first, ...(typeof second === 'string' && { host: second }) };
  const options = isObject(first) ? first : values.length === 0 ? {} : plain;
  const pair: [Options, Callback | null] = [options, typeof values.at(-1) === 'function' ? values.at(-1) : null];
  return Object.assign(pair, { [NORMALIZED]: true });
}

/** What lies beyond the program. `node:http` sets it, since only its requests have answers there. */
export const outside: { answer?(socket: AnyStream, isOnThisMachine: boolean): End | undefined } = {};

function dial(socket: AnyStream, target: Address, host: string): void {
  const [end, family]: [End, number] = [socket._handle, isIP(target.address)];
  socket.emit('connectionAttempt', target.address, target.port, family);
  if (!socket.connecting) return;
  const isHere = isLocal(target.address);
  if (isHere && isWorker()) refuse('a connection to this machine from a worker thread');
  const listener = isHere ? listenerAt(target) : undefined;
  const other = listener ? undefined : outside.answer?.(socket, isHere);
  if (!isHere && !other) refuse(`a connection to \`${host}\` that is not for a request of \`node:http\``);
  if (!listener && !other && !wasGivenOut(target.port)) assumeNobodyListens();
  if (listener && listener.isSecure !== Boolean(socket.encrypted)) refuse('a connection with TLS at one end only');
  if ((listener || other) && !isRefused(target)) {
    if (listener) listener.admit(end, destination(target.address));
    else End.pair(end, Object.assign(other!, { local: target }));
    other?.startReading();
  }
  end.awaitConnection(`the connection to port ${target.port}`, code => conclude(socket, target, code));
}

function conclude(socket: AnyStream, target: Address, code?: Code): void {
  socket.connecting = false;
  if (code) {
    const error = socketError('connect', code, target);
    socket.emit('connectionAttemptFailed', target.address, target.port, isIP(target.address), error);
    return void socket.destroy(error);
  }
  touch(socket);
  socket.emit('connect');
  socket.emit('ready');
  if (!socket.isPaused()) socket.read(0);
}

function lookUp(socket: AnyStream, options: Options, host: string, port: number): void {
  const family = { IPv4: 4, IPv6: 6 }[options.family as string] ?? options.family;
  const all = family !== 4 && family !== 6 && options.autoSelectFamily !== false;
  socket._host = host;
  (options.lookup ?? dns.lookup)(host, { family, hints: 0, ...(all && { all }) }, (error: unknown, ...found: any[]) => {
    const [first, ...others] = all && !error ? found[0] : [{ address: found[0], family: found[1] }];
    if (others.length > 0) refuse('a host with several addresses');
    if (socket.connecting || !all) socket.emit('lookup', error, first.address, first.family, host);
    if (!socket.connecting) return;
    if (!error && !isIP(first.address))
      error = coded(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${first.address}`);
    if (error) return tick(() => socket.destroy(error));
    touch(socket);
    // A real `localhost` has both addresses, and Node tries each.
    const isV6 = all && first.address === LOOPBACK && isLocalName(host) && !listenerAt({ address: LOOPBACK, port });
    dial(socket, { address: isV6 && listenerAt({ address: '::1', port }) ? '::1' : first.address, port }, host);
  });
}

mixIn(Socket, {
  connect(this: AnyStream, ...values: unknown[]) {
    const [options, listener] = normalize(values);
    if (listener) this.once('connect', listener);
    if (options.path) refuse('a Unix domain socket');
    if (options.localAddress || options.localPort) refuse("a socket's `localAddress` or `localPort`");
    if (options.port === undefined)
      throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "options" or "port" or "path" argument must be specified');
    if (this._handle) refuse('connecting a socket that has a connection');
    if (this.write !== Socket.prototype.write) this.write = Socket.prototype.write;
    if (this.destroyed) Object.assign(this, { _peername: null })._undestroy();
    attach(this, new End("the client's socket"));
    touch(this);
    this.connecting = true;
    if (!['number', 'string'].includes(typeof options.port))
      throw invalidType('options.port', 'one of type number or string', options.port);
    const [host, port] = [options.host || 'localhost', portOf(options.port, 'Port')];
    if (isIP(host)) tick(() => this.connecting && dial(this, { address: host, port }, host));
    else lookUp(this, options, host, port);
    return this;
  },
});

export function connect(...values: unknown[]): AnyStream {
  const normalized = normalize(values);
  return start(Reflect.construct(Socket, [normalized[0]]), normalized);
}

export function start(socket: AnyStream, normalized: [Options, Callback | null]): AnyStream {
  const { timeout, [OF_HTTP as any]: ofHttp } = normalized[0];
  if (timeout) socket.setTimeout(timeout, timeout === ofHttp ? OF_HTTP : undefined);
  return socket.connect(normalized);
}
