// The host's side of the test runners. `mod.rs` has it.

import type { Callback, Place } from '../internal/natives.ts';

/** How a file is compiled: as Node would, or as the body of a function, in the way of some transpiler. */
export type Form = 'native' | 'plain' | 'babel' | 'strict-babel' | 'typescript' | 'esbuild' | 'vite';
export type GateKind = 'load' | 'start' | 'step' | 'rest';

interface Natives {
  /** The JSON that says what to do. */
  takeJob(): string;
  /** Adds a notice to the turn's transcript. */
  tell(
    kind: 'started' | 'ended' | 'skipped' | 'abandoned' | 'alone' | 'must-end' | 'answer' | 'fault',
    text: string,
    at: Place,
  ): void;
  /**
   * Pauses the turn in a microtask. When it goes on, the callback learns whether to skip what lies behind the
   * gate, and whether each subtest there is to have a gate of its own.
   */
  pause(kind: GateKind, tests: number, what: string, callback: (skips: boolean, splits: boolean) => void): void;
  /** Ends the run when this turn's drain is over. */
  stop(): void;
  /** An immediate of the runner's own. */
  nextStep(callback: () => void): void;
  /** Asks the loader where a module is. Both are JSON. */
  locate(question: string): string;
  /** The function that runs a real file. A native ES module has none. A NUL and the JSON of `jsx.ts` may follow the path. */
  bodyOnDisk(path: string, form: Form): Callback | undefined;
  /** Has each CommonJS file that an ES module imports run by this function. Only for use at start-up. */
  setCommonJsLoader(load: (path: string) => unknown): void;
  urlOf(place: Place): string;
  /** The innermost call, even if it is in a package. */
  codeHere(): Place;
}

declare const natives: Natives;

export const { takeJob, tell, pause, stop, locate, bodyOnDisk, setCommonJsLoader } = natives;
export const { nextStep, urlOf, codeHere } = natives;
