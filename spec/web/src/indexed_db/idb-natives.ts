// The host's side of IndexedDB. `storage.rs` has the functions that take a database's name.

import { ownPrimitives, type Place } from '../scripted/primitives.ts';

type Rule = 'idb-open' | 'idb-request' | 'idb-lifetime' | 'idb-order' | 'idb-abort' | 'idb-upgrade';
type Quirk =
  | 'CommitFailsLate'
  | 'CommitIgnoresFailure'
  | 'StoreOfCommitting'
  | 'CursorKeepsLast'
  | 'CursorPreloads'
  | 'CursorAbortError'
  | 'AdvanceCountsDuplicates'
  | 'BlockedLost';

/** What the backend tells an agent of its oldest request, or with `version change` of all its connections. */
export type Answer = 'opened' | 'too old' | 'blocked' | 'upgrade' | 'may delete' | 'deleted' | 'version change';

interface Natives {
  /** An object for the program. With a `parent`, even null, it is an event target. */
  idbWrap(prototype: object, state: object, parent?: object | null): object;
  idbUnwrap(value: unknown): { kind: string } | undefined;
  /** Defines `on` + `type`. */
  idbHandler(prototype: object, type: string): void;
  /** Makes the dispatch the running task's next step, and so must be its caller's last act. */
  idbFire(target: object, event: Event, afterwards?: (hasThrown: boolean, proceeds: boolean) => void): void;
  /** A task after any delay. A report calls it `what`. */
  idbLater(rule: Rule, what: string, place: Place, steps: () => void): void;
  /** Takes steps that other agents can see, in their place among this turn's effects. That may be after the turn. */
  idbAffect(steps: () => void): void;
  idbAfterCheckpoint(steps: () => void): void;
  idbHasQuirk(quirk: Quirk): boolean;
  /** Whether there are other agents. */
  idbHasCompany(): boolean;
  /** It does not under `--strict`. */
  idbBoundsLateness(): boolean;
  /** Whether a number or a string has one value, and does not stand for many as a reading or a draw does. */
  idbIsExact(value: unknown): boolean;

  /** Joins the line, to open some version, or with null to delete. */
  idbAsk(name: string, version: number | undefined | null): void;
  idbHear(name: string, ignores: boolean): void;
  /** Of the connections that the first request in line waits for. */
  idbHasAnyClosed(name: string): boolean;
  idbClose(name: string): void;
  /** Without a version it was aborted. */
  idbEndUpgrade(name: string, version?: number, schema?: object): void;
  idbDelete(name: string): void;
  idbVersions(): [string, number][];
  /** Whether it has the lock at once. Otherwise a notice follows. */
  idbLock(name: string, scope: number[], writes: boolean): boolean;
  idbRelease(name: string, scope: number[], writes: boolean): void;
  idbWithdraw(name: string, place: number): void;
  idbForget(name: string, scope: number[], writes: boolean, wasStarted: boolean): void;
  /** Whether an agent other than the main one has asked for it. */
  idbIsShared(name: string): boolean;
  idbLoad(name: string, store: number): unknown;
  idbSave(name: string, store: number, contents: object | undefined): void;
}

const natives = ownPrimitives<Natives>();

export const { idbWrap: wrap, idbUnwrap: unwrap, idbHandler: defineHandler, idbFire: fire, idbLater: later } = natives;
export const { idbAffect: affect, idbAfterCheckpoint: afterCheckpoint, idbHasQuirk: hasQuirk } = natives;
export const { idbHasCompany: hasCompany, idbBoundsLateness: boundsLateness, idbIsExact: isExact } = natives;

export const backend = {
  ask: natives.idbAsk,
  hear: natives.idbHear,
  hasAnyClosed: natives.idbHasAnyClosed,
  close: natives.idbClose,
  endUpgrade: natives.idbEndUpgrade,
  delete: natives.idbDelete,
  versions: natives.idbVersions,
  lock: natives.idbLock,
  release: natives.idbRelease,
  withdraw: natives.idbWithdraw,
  forget: natives.idbForget,
  isShared: natives.idbIsShared,
  load: natives.idbLoad,
  save: natives.idbSave,
};
