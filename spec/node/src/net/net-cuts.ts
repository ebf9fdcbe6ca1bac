// Where the network may cut what one call has written.
//
// Every way to cut every write would multiply the states by each. A parser goes wrong at one cut, or at a chunk that both
// starts and ends inside a record. So a run cuts one write of an unknown protocol, and perhaps once more in what is left.
// Once a message of HTTP is whole, the state seldom shows where it was cut. So any number are, but one at a time.

import { landmarks } from './net-loop.ts';
import { assume, lowBytes } from '../internal/natives.ts';

/** Up to so many bytes, every place is tried. */
const SHORT = 16;
/** Among these lie the lengths and flags of binary protocols. */
const HEADER = [2, 3, 4];

/** Whether the run has cut a write of an unknown protocol, and whether a part of some message of HTTP is on its way. */
export let cuts: { isAnyMade: boolean; isMessageOpen: boolean };

/** What start-up has made differs, for a state, from the same after a change and back. So this waits for a connection. */
export function expectCuts(): void {
  cuts ??= { isAnyMade: false, isMessageOpen: false };
}

/** The places in some bytes, for a reader of which nothing is known. */
export function cutsOfAny(bytes: string): number[] {
  assume(
    "A run cuts one write to a socket into two or three chunks: inside a line, around a line's end, inside a character, " +
      `in the first four bytes, or anywhere if it has up to ${SHORT}. Any writes may be joined.`,
  );
  if (bytes.length <= SHORT) return Array.from(bytes.slice(1), (_, index) => index + 1);
  // Bytes that are no text have no lines, and may be random.
  const isText = !/^[\x80-\xc1]/.test(bytes);
  return [...new Set([...HEADER, ...(isText ? landmarks(lowBytes(bytes)) : [1, bytes.length >> 1, bytes.length - 1])])];
}

/** The same for the body of a message, which is cut at fewer. */
export function cutsOfBody(bytes: string): number[] {
  assume(
    'An HTTP message that was written at once may come in two parts, while no other does. It is cut after its head or a chunk, or in its body at the middle, ' +
      'inside the first character of several bytes, or around the end of the first line.',
  );
  const [lineEnd, character] = [bytes.indexOf('\n'), bytes.search(/[\x80-\xbf]/)];
  return [...new Set([bytes.length >> 1, character, lineEnd, lineEnd + 1])].filter(
    cut => cut > 0 && cut < bytes.length,
  );
}

/** Of what a cut has left: one more byte, or the rest of the line. */
export const secondCuts = (rest: string): number[] =>
  [...new Set([1, /^[\t\r -~]*\n/.exec(rest)?.[0].length ?? 0])].filter(cut => cut > 0 && cut < rest.length);
