// `net.Server`. https://nodejs.org/api/net.html#class-netserver

import { familyOf, portOf } from './net-addresses.ts';
import { normalize } from './net-connect.ts';
import type { End } from './net-ends.ts';
import { socketError } from './net-errors.ts';
import { isOld } from './net-loop.ts';
import { Listener, freePort } from './net-ports.ts';
import { Socket, attach } from './net-socket.ts';
import { dns } from '../dns/dns.ts';
import { EventEmitter, captureRejectionSymbol } from '../events/emitter.ts';
import { onAbort, requireSignal } from '../internal/abort.ts';
import { coded, invalidType, invalidValue } from '../internal/errors.ts';
import { type Callback, lacks, refuse } from '../internal/natives.ts';
import { type AnyStream, type Options, inherit, tick } from '../stream/stream-life.ts';

export const servers = {
  /** From then on this machine is the program's, and nothing else answers for it. */
  areMade: false,
  onFirst: () => {},
};

/** The class of the sockets of a server that has TLS. */
export const SECURE_SOCKET = Symbol('kSecureSocket');

export function Server(this: AnyStream, ...values: any[]): AnyStream {
  if (!(this instanceof Server)) return Reflect.construct(Server, values);
  const server: AnyStream = this;
  const [options, listener] = typeof values[0] === 'function' ? [{}, values[0]] : [values[0] ?? {}, values[1]];
  if (typeof options !== 'object') throw invalidType('options', 'of type object', options);
  if (options.blockList) refuse("a server's option `blockList`");
  EventEmitter.call(server);
  if (typeof listener === 'function') server.on('connection', listener);
  Object.assign(server, { _connections: 0, _handle: null, _unref: false, _listeningId: 1 });
  Object.assign(server, {
    allowHalfOpen: options.allowHalfOpen || false,
    pauseOnConnect: Boolean(options.pauseOnConnect),
  });
  server.highWaterMark = options.highWaterMark;
  if (!servers.areMade) servers.onFirst();
  servers.areMade = true;
}

function drop(server: AnyStream, end: End): void {
  const { local, remote } = end;
  server.emit('drop', {
    ...{ localAddress: local.address, localPort: local.port, localFamily: familyOf(local.address!) },
    ...{ remoteAddress: remote.address, remotePort: ((remote.portOf ?? remote).port ??= freePort()) },
    remoteFamily: familyOf(remote.address!),
  });
  end.close();
}

function accept(server: AnyStream, end: End): void {
  const most = server.maxConnections;
  if (most != null && server._connections >= most && (most || !isOld())) return drop(server, end);
  const { allowHalfOpen, highWaterMark } = server;
  const options = { allowHalfOpen, readableHighWaterMark: highWaterMark, writableHighWaterMark: highWaterMark };
  const socket: AnyStream = Reflect.construct(
    server[SECURE_SOCKET] ?? Socket,
    server[SECURE_SOCKET] ? [null, options] : [options],
  );
  attach(socket, end);
  if (server.pauseOnConnect) socket._readableState.flowing = false;
  else socket.read(0);
  server._connections++;
  socket.server = socket._server = server;
  server.emit('connection', socket);
}

function bind(server: AnyStream, address: string, port: number, options: Options): void {
  const isSecure = Boolean(server[SECURE_SOCKET]);
  const listener = new Listener({ address, port }, options.ipv6Only === true, isSecure, end => accept(server, end));
  const code = listener.listen();
  if (code) {
    const error = socketError('listen', code, { address, port });
    return tick(() => server.emit('error', error));
  }
  server._handle = listener;
  if (server._unref) server.unref();
  tick(() => server._handle && server.emit('listening'));
}

function closeOnAbort(server: AnyStream, signal: AbortSignal): void {
  requireSignal(signal, 'options.signal');
  const close = () => server.close();
  if (signal.aborted) tick(close);
  else server.once('close', onAbort(signal, close));
}

const members: ThisType<AnyStream> & Options = {
  listen(...values: unknown[]) {
    const [options, listener] = normalize(values);
    if (this._handle)
      throw coded(Error, 'ERR_SERVER_ALREADY_LISTEN', 'Listen method has been called more than once without closing.');
    if (listener) this.once('listening', listener);
    if (options._handle || options.handle || options.fd >= 0) refuse('listening on a handle or a descriptor');
    if (options.reusePort) refuse("a server's option `reusePort`");
    if (options.signal !== undefined) closeOnAbort(this, options.signal);
    const attempt = ++this._listeningId;
    const isAny = values.length === 0 || typeof values[0] === 'function' || ('port' in options && options.port == null);
    if (!isAny && options.port === undefined) {
      if (options.path) refuse('a Unix domain socket');
      throw invalidValue('options', options, 'must have the property "port" or "path"');
    }
    const port = isAny ? 0 : portOf(options.port, 'options.port');
    if (!options.host) return (bind(this, '::', port, options), this);
    dns.lookup(options.host, { all: true }, (error: unknown, found: Options[]) => {
      if (attempt !== this._listeningId) return;
      if (error) this.emit('error', error);
      else bind(this, found[0].address, port, options);
    });
    return this;
  },
  close(callback?: Callback) {
    this._listeningId++;
    const notRunning = () => callback!(coded(Error, 'ERR_SERVER_NOT_RUNNING', 'Server is not running.'));
    if (typeof callback === 'function') this.once('close', this._handle ? callback : notRunning);
    this._handle?.close();
    this._handle = null;
    this._emitCloseIfDrained();
    return this;
  },
  async [Symbol.asyncDispose]() {
    if (this._handle) await new Promise(resolve => this.close(resolve));
  },
  _emitCloseIfDrained() {
    if (!this._handle && !this._connections) tick(() => this.emit('close'));
  },
  address() {
    const local = this._handle?.local;
    return local ? { address: local.address, family: familyOf(local.address), port: local.port } : null;
  },
  getConnections(callback: Callback) {
    tick(callback, null, this._connections);
    return this;
  },
  ref() {
    this._unref = false;
    this._handle?.setReferenced(true);
    return this;
  },
  unref() {
    this._unref = true;
    this._handle?.setReferenced(false);
    return this;
  },
  get listening() {
    return Boolean(this._handle);
  },
  [captureRejectionSymbol](error: unknown, event: string, socket: AnyStream) {
    if (event === 'connection') socket.destroy(error);
    else this.emit('error', error);
  },
};
inherit(Server, EventEmitter, members);
lacks(Server.prototype, "a server's ", '_listen2 _setupWorker');
