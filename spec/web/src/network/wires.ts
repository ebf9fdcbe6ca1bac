// The ends of wires, which `wires.rs` explains.

import { chooseTold, ownPrimitives } from '../scripted/primitives.ts';

export type Wire = { readonly isWire: unique symbol };
/** Bytes as a string of one unit each. */
export type Packed = string;
/** It starts with the words for its task. */
export type Item = [words: string, ...contents: any[]];

interface Primitives {
  /** What has been sent, and not taken. */
  inboxOf(wire: Wire): Item[];
  sendOn(wire: Wire, item: Item): void;
  /** While the inbox has items, a task will call the listener. */
  listenTo(wire: Wire, listener?: () => void): void;
  /** The other end gets an `END`. */
  hangUp(wire: Wire, isBroken?: boolean): void;
  /** Adds to a count that starts at 0 in each turn, and gives the sum. */
  countInTurn(wire: Wire, more: number): number;
  /** Of a buffer, a view or a blob, or else of a text in UTF-8. */
  packBytes(data: unknown): Packed;
  unpackBytes(bytes: Packed): Uint8Array<ArrayBuffer>;
}

export const { inboxOf, sendOn, listenTo, hangUp, countInTurn, packBytes, unpackBytes } = ownPrimitives<Primitives>();

export const CHUNK = 'a chunk of';
/** The last item. It says whether the connection broke. */
export const END = 'the end of';

/** A connection that has broken may lose all that is still on its way. */
export function take(wire: Wire): Item {
  const inbox = inboxOf(wire);
  const [words, isBroken] = inbox[inbox.length - 1];
  const tell = (pick: number) => (pick ? 'the rest is lost with the connection' : 'more gets through before the break');
  if (words === END && isBroken && inbox.length > 1 && chooseTold(2, tell)) inbox.splice(0, inbox.length - 1);
  return inbox.shift()!;
}

/** This end has no more to say or to hear. */
export function letGo(wire: Wire, isBroken = false): void {
  listenTo(wire);
  inboxOf(wire).length = 0;
  hangUp(wire, isBroken);
}
