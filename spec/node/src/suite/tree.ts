// Suites and tests as a file declares them, for the runners that describe first and run afterwards.

import type { Work } from './attempt.ts';
import { Case } from './cases.ts';
import { type Place, here } from '../internal/natives.ts';

export type HookName = 'beforeAll' | 'afterAll' | 'beforeEach' | 'afterEach';
export type Mode = 'only' | 'skip' | undefined;

export class Declared {
  place: Place = here();
  title: string;
  parent?: Group;
  mode: Mode;
  /** In milliseconds, if it has its own. */
  limit?: number;

  constructor(title: string, parent: Group | undefined, mode: Mode) {
    [this.title, this.parent, this.mode] = [title, parent, mode];
    parent?.children.push(this as Declared as Group | Test);
  }

  /** The groups that it is in, outermost first. */
  get ancestors(): Group[] {
    return this.parent ? [...this.parent.ancestors, this.parent] : [];
  }

  get titles(): string[] {
    return this.parent ? [...this.parent.titles, this.title] : [];
  }

  get isSkipped(): boolean {
    return this.mode === 'skip' || this.parent?.isSkipped === true;
  }
}

export class Test extends Declared {
  #case?: Case;
  work?: Work;
  isConcurrent = false;
  /** It passes only if its function fails. */
  mustFail = false;

  get case(): Case {
    return (this.#case ??= new Case(this.titles, this.place));
  }
}

export class Group extends Declared {
  children: (Group | Test)[] = [];
  hooks: Record<HookName, (Work & { limit?: number })[]> = {
    beforeAll: [],
    afterAll: [],
    beforeEach: [],
    afterEach: [],
  };

  /** At any depth. */
  get allTests(): Test[] {
    return this.children.flatMap(child => (child instanceof Group ? child.allTests : [child]));
  }

  /** Those of them that are still to run. */
  get waiting(): Test[] {
    return this.allTests.filter(test => !test.isSkipped && !test.case.isOver);
  }

  /** A hook that they need has failed. */
  failAll(reason: unknown, prefix: string): void {
    for (const test of this.waiting) {
      test.case.fail(reason, prefix);
      test.case.end();
    }
  }
}
