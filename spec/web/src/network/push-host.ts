// What `WebSocket` and `EventSource` need of the host, and of Web IDL.

import { ownPrimitives } from '../scripted/primitives.ts';
import type { Item, Wire } from './wires.ts';

export type Fired =
  | ['Event', string]
  | ['MessageEvent', string, data: unknown, origin: string, lastEventId: string]
  | ['CloseEvent', 'close', code: number, reason: string, wasClean: boolean];

/** It gets nothing after a network error. */
export type Receiver = (body?: Wire, status?: number, type?: string, url?: string) => void;

interface Primitives {
  /** Against the page's address. */
  resolveUrl(input: string): string | undefined;
  definePushHandler(prototype: object, type: string): void;
  /** Makes these events the running task's next steps. */
  firePushEvents(target: EventTarget, events: Fired[]): void;
  pushesAsFirefox(): boolean;
  /** Whether a message that could no longer leave makes a close unclean. */
  mindsCrossing(): boolean;
  wantsCloseCode(): boolean;
  hasServer(): boolean;
  connectSocket(name: string, opening: Item): Wire;
  requestEvents(url: string, lastEventId: string, receiver: Receiver): void;
  reconnectAfter(delay: number, receiver: Receiver, steps: () => void): void;
  /** Ends this receiver's request, or its wait to reconnect. */
  abandonEvents(receiver: Receiver): void;
  inTask(what: string, isRemote: boolean, steps: () => void): void;
}

export const host = ownPrimitives<Primitives>();

export const { DOMException, URL } = globalThis;
const { defineProperty } = Object;

/** Gives a class its states, its handlers and the attributes of an interface. */
export function defineTarget(Class: { name: string; prototype: object }, states: string, types: string): void {
  const { prototype } = Class;
  for (const key of Object.getOwnPropertyNames(prototype))
    if (key !== 'constructor') defineProperty(prototype, key, { enumerable: true });
  for (const [value, name] of states.split(' ').entries())
    for (const holder of [Class, prototype]) defineProperty(holder, name, { value, enumerable: true });
  for (const type of types.split(' ')) host.definePushHandler(prototype, type);
  defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
}

export function requireArgument(count: number, failed: string): void {
  if (count === 0) throw new TypeError(`${failed}: 1 argument required, but only 0 present.`);
}
