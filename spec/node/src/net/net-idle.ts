// Timeouts that do not keep the loop alive.
//
// Node's HTTP has limits of some seconds on a connection that is silent. If I/O may take any time, each of them would break
// every program that makes two requests. So where `--latency` is not set, only timers count towards those.

import { boundsLatency } from './net-loop.ts';
import { type Timer, assume, clearAlarm, clearTimeout, setAlarm, setTimeout } from '../internal/natives.ts';

/** The shortest of Node's own limits, in milliseconds. */
const LONG = 3000;

export const isLong = (milliseconds: number): boolean => milliseconds >= LONG;

export class Countdown {
  #ring: () => void;
  #milliseconds: number;
  #timer?: Timer;

  constructor(milliseconds: number, isOfHttp: boolean, ring: () => void) {
    [this.#ring, this.#milliseconds] = [() => ring(), milliseconds];
    if (isOfHttp && isLong(milliseconds) && !boundsLatency()) this.refresh();
    else this.#timer = setTimeout(this.#ring, milliseconds).unref();
  }

  refresh(): void {
    if (this.#timer) return void this.#timer.refresh();
    assume(
      "Without --latency, only the delays of timers count towards HTTP's own limits of 3 s or more on a silent connection.",
    );
    setAlarm(this.#ring, this.#milliseconds, true, `the limit of ${this.#milliseconds} ms on a silent connection`);
  }

  clear(): void {
    if (this.#timer) clearTimeout(this.#timer);
    else clearAlarm(this.#ring);
  }
}
