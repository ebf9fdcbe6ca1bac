// `node:tls`, as plain sockets with its events. https://nodejs.org/api/tls.html

import { normalize, start } from './net-connect.ts';
import { SECURE_SOCKET, Server as PlainServer } from './net-server.ts';
import { Socket } from './net-socket.ts';
import { isObject } from '../internal/errors.ts';
import { assume, lacks, refuse } from '../internal/natives.ts';
import { type AnyStream, type Options, inherit } from '../stream/stream-life.ts';

function JSStreamSocket(): never {
  refuse('TLS over a socket that is there already');
}

function TLSSocket(this: AnyStream, plain: unknown, options?: Options): void {
  // Libraries wrap a stream as they load, only to get at the class of the wrapper.
  if (plain) {
    for (const name of ['on', 'once', 'addListener', 'read', 'write', 'end', 'pipe', 'destroy', 'connect'])
      this[name] = JSStreamSocket;
    this._handle = { _parentWrap: Object.create(JSStreamSocket.prototype) };
    return;
  }
  assume('TLS is a plain connection: its handshake takes no turn of its own, and every certificate is trusted.');
  Socket.call(this, options);
  Object.assign(this, { encrypted: true, authorized: true, authorizationError: null, alpnProtocol: false });
}
inherit(TLSSocket, Socket);
lacks(
  TLSSocket.prototype,
  "a TLS socket's ",
  `getPeerCertificate getPeerX509Certificate getCertificate getX509Certificate getCipher getProtocol getSession setSession
  isSessionReused getTLSTicket renegotiate setServername getEphemeralKeyInfo exportKeyingMaterial disableRenegotiation`,
);

export function connect(...values: unknown[]): AnyStream {
  const [given, listener] = normalize(values);
  const options = Object.assign({}, given, ...values.slice(1).filter(isObject));
  const socket: AnyStream = Reflect.construct(TLSSocket, [options.socket, options]);
  if (listener) socket.once('secureConnect', listener);
  start(socket, normalize([options]));
  return socket.once('ready', () => socket.emit('secureConnect'));
}

export function secure(server: AnyStream, options?: Options): void {
  if (options?.requestCert) refuse('a server that asks for a certificate');
  server[SECURE_SOCKET] = TLSSocket;
  server.on('connection', (socket: AnyStream) => server.emit('secureConnection', socket));
}

export function Server(this: AnyStream, ...values: any[]): AnyStream {
  if (!(this instanceof Server)) return Reflect.construct(Server, values);
  const [options, listener] = [values.find(isObject), values.find(value => typeof value === 'function')];
  PlainServer.call(this, options);
  secure(this, options);
  if (listener) (this as AnyStream).on('secureConnection', listener);
}
inherit(Server, PlainServer);
lacks(Server.prototype, "a TLS server's ", 'addContext getTicketKeys setSecureContext setTicketKeys');

export const tls = lacks(
  { TLSSocket, Server, connect, createServer: (...values: unknown[]) => Reflect.construct(Server, values) },
  'tls.',
  `CLIENT_RENEG_LIMIT CLIENT_RENEG_WINDOW DEFAULT_CIPHERS DEFAULT_ECDH_CURVE DEFAULT_MIN_VERSION DEFAULT_MAX_VERSION
  getCiphers getCertificateCompressionAlgorithms rootCertificates getCACertificates setDefaultCACertificates
  convertALPNProtocols checkServerIdentity createSecureContext SecureContext`,
);
