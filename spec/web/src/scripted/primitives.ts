// The host's side of every built-in source. Those start before the program does, so they see the original globals.

/** A place in the program. */
export type Place = number;

interface Primitives {
  /** The program's innermost call. */
  here(): Place;
  /** Does `work` as if the program had asked for it at `place`. */
  at<T>(place: Place, work: () => T): T;
  /** Ends the check: "`feature` is not supported". */
  refuse(feature: string): never;
  assume(sentence: string): void;
  /** Names the members that a real `holder` has and this one lacks. Only for use at start-up. */
  lacks<T extends object>(holder: T, prefix: string, members: string): T;
  /** The name of an object's internal slots, such as "Map". */
  brand(value: unknown): string | undefined;
  /** Each number below `count`, on a schedule of its own: up to 255 options, with the words by which a report names each. */
  chooseTold(count: number, words: (pick: number) => string): number;
  /**
   * Tells the report of a race that something is used: one thing for each name, which is `holder`'s or else all agents'.
   * Place 0 is wherever the user's code next runs.
   */
  noteUse(
    holder: object | undefined,
    noun: string,
    names: unknown,
    writes: boolean,
    deed: string,
    place: Place,
    means?: string,
  ): void;
  /** Whether `--faults` allows another failure in this run. */
  mayFail(): boolean;
  /** Whether something fails here, on a schedule of its own. The two texts say what happens either way. */
  fails(bad: string, good: string): boolean;
  /** Ends the start of a library: defines its `globals`, and keeps the `exports` for Rust. */
  provide(library: string, globals: object, exports: object): void;
}

declare const primitives: Primitives;

export const { here, at, assume, lacks, brand, chooseTold, noteUse, mayFail, fails, provide } = primitives;
export const refuse: (feature: string) => never = primitives.refuse;

/** Those that a library has declared. Only for use at start-up. */
export const ownPrimitives = <T>() => primitives as T;
