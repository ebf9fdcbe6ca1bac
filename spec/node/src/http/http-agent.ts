// `http.Agent`: the sockets of each origin, and the requests that wait for one.
// https://nodejs.org/api/http.html#class-httpagent

import { EventEmitter } from '../events/emitter.ts';
import { invalidValue, requireNumber } from '../internal/errors.ts';
import { type Callback, context, refuse, withContext } from '../internal/natives.ts';
import { isIP } from '../net/net-addresses.ts';
import { connect } from '../net/net-connect.ts';
import { OF_HTTP } from '../net/net-socket.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

/** Of a request that waits: its options, and the context in which it was made. */
const WAITING = Symbol('kRequestOptions');
/** By the name of an origin. */
type Lists = Record<string, AnyStream[]>;

/** Of the global agents. Their timeout is Node's own, and not the program's. */
export const GLOBAL_OPTIONS = { keepAlive: true, scheduling: 'lifo', timeout: 5000, [OF_HTTP]: 5000 };

export function Agent(this: AnyStream, given?: Options): AnyStream {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [given]);
  const [agent, options]: [AnyStream, Options] = [this, { __proto__: null, noDelay: true, ...given, path: null }];
  const { scheduling = 'lifo', maxTotalSockets = Infinity, agentKeepAliveTimeoutBuffer = 1000 } = options;
  if (options.proxyEnv) refuse("an agent's option `proxyEnv`");
  if (!['fifo', 'lifo'].includes(scheduling))
    throw invalidValue('scheduling', scheduling, "must be one of: 'fifo', 'lifo'");
  requireNumber(maxTotalSockets, 'maxTotalSockets', 1);
  EventEmitter.call(agent);
  Object.assign(agent, { options, defaultPort: options.defaultPort || 80, protocol: options.protocol || 'http:' });
  for (const name of ['requests', 'sockets', 'freeSockets']) agent[name] = Object.create(null);
  Object.assign(agent, { keepAliveMsecs: options.keepAliveMsecs || 1000, keepAlive: options.keepAlive || false });
  Object.assign(agent, {
    maxSockets: options.maxSockets || Agent.defaultMaxSockets,
    maxFreeSockets: options.maxFreeSockets || 256,
  });
  Object.assign(agent, { scheduling, maxTotalSockets, totalSocketCount: 0, agentKeepAliveTimeoutBuffer });
  agent.on('free', takeBack);
}
Agent.defaultMaxSockets = Infinity;

const countIn = (lists: Lists, name: string) => lists[name]?.length ?? 0;

function remove(lists: Lists, name: string, item: AnyStream): void {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index >= 0) lists[name].splice(index, 1);
  if (index >= 0 && lists[name].length === 0) delete lists[name];
}

function lend(agent: AnyStream, request: AnyStream, socket: AnyStream): void {
  request.onSocket(socket);
  if (request.timeout !== undefined && request.timeout !== (agent.options.timeout || 0))
    socket.setTimeout(request.timeout);
}

function dropFreeSocket(this: AnyStream): void {
  this.destroy();
  this.emit('agentRemove');
}

/** A socket is free. It goes to a request that waits, or is kept, or is closed. */
function takeBack(this: AnyStream, socket: AnyStream, options: Options): void {
  const name = this.getName(options);
  const next = this.requests[name]?.[0];
  if (socket.writable && next) {
    remove(this.requests, name, next);
    return withContext(next[WAITING]?.context, () => lend(this, next, socket));
  }
  const [free, isWanted] = [countIn(this.freeSockets, name), socket._httpMessage?.shouldKeepAlive && this.keepAlive];
  const isTooMany =
    this.totalSocketCount > this.maxTotalSockets || free + countIn(this.sockets, name) > this.maxSockets;
  if (!socket.writable || !isWanted || isTooMany || free >= this.maxFreeSockets || !this.keepSocketAlive(socket))
    return void socket.destroy();
  socket._httpMessage = null;
  this.removeSocket(socket, options);
  (this.freeSockets[name] ??= []).push(socket.once('error', dropFreeSocket));
}

function takeFreeSocket(agent: AnyStream, name: string): AnyStream {
  const free: AnyStream[] = agent.freeSockets[name] ?? [];
  while (free[0]?.destroyed) free.shift();
  const socket = agent.scheduling === 'fifo' ? free.shift() : free.pop();
  if (free.length === 0) delete agent.freeSockets[name];
  return socket;
}

function optionsFor(agent: AnyStream, request: AnyStream, given: Options): Options {
  const options: Options = { __proto__: null, ...given, ...agent.options };
  if (options.socketPath) options.path = options.socketPath;
  const host = `${request.getHeader('host') ?? options.host}`.replace(/^\[(.*)\].*|^([^:]*):\d*$/, '$1$2');
  options.servername ??= isIP(host) ? '' : host;
  return options;
}

function own(agent: AnyStream, socket: AnyStream, options: Options): void {
  const forget = () => (agent.totalSocketCount--, agent.removeSocket(socket, options));
  const listeners: Record<string, Callback> = {
    free: () => agent.emit('free', socket, options),
    close: forget,
    timeout: () =>
      Object.values<AnyStream[]>(agent.freeSockets).some(list => list.includes(socket)) && socket.destroy(),
    agentRemove() {
      forget();
      for (const [name, listener] of Object.entries(listeners)) socket.removeListener(name, listener);
    },
  };
  (agent.sockets[agent.getName(options)] ??= []).push(socket);
  agent.totalSocketCount++;
  for (const [name, listener] of Object.entries(listeners)) socket.on(name, listener);
}

/** Calls a `createConnection`, which may return its socket or call back with it. */
export function whenCreated(create: (callback: Callback) => AnyStream, callback: Callback): void {
  let isCreated = false;
  const created = (error: unknown, socket?: AnyStream) => isCreated || ((isCreated = true), callback(error, socket));
  const socket = create(created);
  if (socket) created(null, socket);
}

const members: ThisType<AnyStream> & Options = {
  createConnection: connect,
  getName({ host, port, localAddress, family, socketPath }: Options = {}) {
    const rest = [family === 4 || family === 6 ? family : '', socketPath].map(part => (part ? `:${part}` : ''));
    return `${host || 'localhost'}:${port || ''}:${localAddress || ''}${rest.join('')}`;
  },
  addRequest(request: AnyStream, given: Options) {
    const options = optionsFor(this, request, given);
    const name = this.getName(options);
    const [busy, socket] = [(this.sockets[name] ??= []), takeFreeSocket(this, name)];
    if (socket) {
      this.reuseSocket(socket, request);
      lend(this, request, socket);
      busy.push(socket);
    } else if (busy.length < this.maxSockets && this.totalSocketCount < this.maxTotalSockets) {
      const created = (error: unknown, made: AnyStream) =>
        error ? request.onSocket(made, error) : lend(this, request, made);
      this.createSocket(request, options, created);
    } else {
      request[WAITING] = { options, context: context() };
      (this.requests[name] ??= []).push(request);
    }
  },
  createSocket(request: AnyStream, given: Options, callback: Callback) {
    const options = optionsFor(this, request, given);
    Object.assign(options, { timeout: request.timeout || this.options.timeout || options.timeout, encoding: null });
    whenCreated(
      created => this.createConnection(options, created),
      (error, socket) => (error ? callback(error) : (own(this, socket, options), callback(null, socket))),
    );
  },
  /** It makes room for a request that waits, of this origin or of the first that has no socket. */
  removeSocket(socket: AnyStream, options: Options) {
    const [name, [first]] = [this.getName(options), Object.keys(this.requests)];
    remove(this.sockets, name, socket);
    if (!socket.writable) remove(this.freeSockets, name, socket);
    const sameOrigin = this.requests[name]?.[0];
    const next = sameOrigin ?? (countIn(this.sockets, first) === 0 ? this.requests[first]?.[0] : undefined);
    const wanted = sameOrigin ? options : next?.[WAITING].options;
    if (!wanted) return;
    next[WAITING].options = undefined;
    this.createSocket(next, wanted, (error: unknown, made: AnyStream) =>
      error ? next.onSocket(null, error) : made.emit('free'),
    );
  },
  keepSocketAlive(socket: AnyStream) {
    socket.setKeepAlive(true, this.keepAliveMsecs);
    socket.unref();
    // It closes the socket a little before the server says that it would.
    const seconds = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers['keep-alive'])?.[1];
    const hint = seconds ? Number(seconds) * 1000 - this.agentKeepAliveTimeoutBuffer : Infinity;
    const timeout = Math.min(this.options.timeout || 0, hint > 0 ? hint : Infinity);
    if (socket.timeout !== timeout) socket.setTimeout(timeout, this.options[OF_HTTP] && OF_HTTP);
    return hint > 0;
  },
  reuseSocket(socket: AnyStream, request: AnyStream) {
    socket.removeListener('error', dropFreeSocket);
    request.reusedSocket = true;
    socket.ref();
  },
  destroy() {
    for (const lists of [this.freeSockets, this.sockets])
      for (const socket of Object.values<AnyStream[]>(lists).flat()) socket.destroy();
  },
};
inherit(Agent, EventEmitter, members);
