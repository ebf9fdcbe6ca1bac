// This machine's ports: who listens on each, and the connections that wait to be accepted.

import { LOOPBACK, isAny, isLocal } from './net-addresses.ts';
import { End } from './net-ends.ts';
import type { Address, Code } from './net-errors.ts';
import { Hold, recall, send } from './net-loop.ts';
import { assume, context, fails, here, noteUse, refuse, withContext } from '../internal/natives.ts';
import { isWorker } from '../worker_threads/threads.ts';

const ports: Record<number, Listener[]> = {};
const FIRST_PORT = 40_000;
/** A port is not given out twice, as a real one seldom is. */
let lastPort = FIRST_PORT;

export function freePort(): number {
  assume('Port 0 is the next free one after 40000.');
  while (ports[++lastPort]);
  return lastPort;
}

const isV6 = (address: string) => address.includes(':');

export class Listener {
  readonly local: Address;
  readonly isSecure: boolean;
  #isV6Only: boolean;
  #accept: (end: End) => void;
  #backlog: End[] = [];
  #context = context();
  #hold = new Hold();

  constructor(local: Address, isV6Only: boolean, isSecure: boolean, accept: (end: End) => void) {
    [this.local, this.#isV6Only, this.isSecure, this.#accept] = [local, isV6Only, isSecure, accept];
  }

  covers(address: string): boolean {
    const own = this.local.address;
    return own === address || (own === '0.0.0.0' ? !isV6(address) : own === '::' && (isV6(address) || !this.#isV6Only));
  }

  listen(): Code | undefined {
    if (isWorker()) refuse('a server in a worker thread');
    const { local } = this;
    if (!isLocal(local.address)) return 'EADDRNOTAVAIL';
    if (ports[local.port]?.some(other => other.covers(local.address) || this.covers(other.local.address)))
      return 'EADDRINUSE';
    (ports[(local.port ||= freePort())] ??= []).push(this);
    noteUse(undefined, 'the port', local.port, true, 'listens on it', here());
    this.setReferenced(true);
  }

  setReferenced(isReferenced: boolean): void {
    this.#hold.set(isReferenced);
  }

  /** The kernel completes the handshake itself. */
  admit(client: End, address: string): void {
    const end = new End("the server's socket");
    const [mapped, from] = [isV6(this.local.address) && !isV6(address), isV6(address) ? '::1' : LOOPBACK];
    Object.assign(end.local, { address: mapped ? `::ffff:${address}` : address, port: this.local.port });
    end.context = this.#context;
    client.local.address = from;
    End.pair(client, end);
    client.remote = { address, port: this.local.port };
    // Both ends must see the port that either asks for first.
    if (mapped) end.remote = { address: `::ffff:${from}`, portOf: client.local };
    this.#backlog.push(end);
    withContext(this.#context, () =>
      send(this, 'a connection to the server', () => this.#accept(this.#backlog.shift()!)),
    );
  }

  close(): void {
    const { port } = this.local;
    noteUse(undefined, 'the port', port, true, 'stops listening on it', here());
    ports[port].splice(ports[port].indexOf(this), 1);
    if (ports[port].length === 0) delete ports[port];
    recall(this, this.#backlog.length);
    for (const end of this.#backlog.splice(0)) end.close(true);
    this.setReferenced(false);
  }
}

/** The address that a connection to this one goes to. */
export const destination = (address: string): string =>
  isAny(address) ? (isV6(address) ? '::1' : LOOPBACK) : address.replace(/^::ffff:/, '');

export function listenerAt({ address, port }: Address): Listener | undefined {
  noteUse(undefined, 'the port', port, false, 'connects to it', here());
  return ports[port]?.find(listener => listener.covers(destination(address)));
}

/** Whether the program has been given this port. Any other may be that of a server which it expects to be running. */
export const wasGivenOut = (port: number): boolean => port > FIRST_PORT && port <= lastPort;

/** Whether the connection is refused under `--faults`. */
export const isRefused = ({ address, port }: Address): boolean =>
  fails(`the connection to ${address}:${port} is refused`, `the connection to ${address}:${port} is made`);
