// The host's side of the sockets. `mod.rs` has it. Each `what` names a task for a reader.

import { chooseTold, isNode20 } from '../internal/natives.ts';

/** A list of names and values. An empty one may be undefined. */
export type HeaderList = string[] | undefined;

interface Natives {
  /** Calls back in a later poll phase, after all that was sent to this `lane` before. `isUnbounded` sets `--latency` aside. */
  send(lane: object, what: string, callback: () => void, isUnbounded?: boolean): void;
  /** Takes back so many of the oldest. */
  recall(lane: object, count: number): void;
  /** Puts the running callback of a lane back at its front. */
  leaveRest(what: string, callback: () => void): void;
  /** In a lane's turn: calls back after the drain, and before anything else. */
  readOn(what: string, callback: () => void): void;
  queuePending(what: string, callback: () => void): void;
  queueClose(what: string, callback: () => void): void;
  keepAlive(holder: object, keeps: boolean): void;
  /** The places at which a parser of lines or characters is likeliest to go wrong. */
  landmarks(bytes: Uint8Array): number[];
  boundsLatency(): boolean;
  assumeNobodyListens(): void;
  hasResponds(): boolean;
  /** What `@respond` says, or else the default if that may. It is null for a network error. */
  scriptedAnswer(
    url: string,
    mayUseDefault: boolean,
  ): [status: number, body: string, mayFail: boolean] | null | undefined;
  /** `transport.rs` describes these two. */
  setTransport(transport: (url: string) => unknown): void;
  fetchedResponse(
    status: number,
    statusText: string,
    headers: HeaderList,
    url: string,
    isRedirected: boolean,
    source?: object,
  ): Response;
}

declare const natives: Natives;

export const { send, recall, leaveRest, readOn, queuePending, queueClose, landmarks } = natives;
const { keepAlive } = natives;
export const { assumeNobodyListens, boundsLatency, hasResponds, scriptedAnswer, setTransport, fetchedResponse } =
  natives;

/** One count serves all handles, since a list of them would tell apart the orders in which they began. */
const holders = { count: 0 };

/** What is sent to a lane keeps the loop alive only by this. */
export class Hold {
  #isOn = false;

  set(isOn: boolean): void {
    if (isOn === this.#isOn) return;
    this.#isOn = isOn;
    holders.count += isOn ? 1 : -1;
    if (holders.count === Number(isOn)) keepAlive(holders, isOn);
  }
}

export const isOld = () => isNode20('sockets');

/** One choice has no more options. */
const MOST_OPTIONS = 255;

/** Each of the options, on a schedule of its own. The first is the ordinary one. */
export function pick<T>(options: T[], words: (option: T) => string): T {
  if (options.length <= MOST_OPTIONS) return options[chooseTold(options.length, index => words(options[index]))];
  const index = chooseTold(MOST_OPTIONS, index => words(options[index]));
  return index < MOST_OPTIONS - 1 ? options[index] : pick(options.slice(index), words);
}

/** Whether the first of two things happens. */
export const either = (usual: string, other: string): boolean => pick([true, false], is => (is ? usual : other));
