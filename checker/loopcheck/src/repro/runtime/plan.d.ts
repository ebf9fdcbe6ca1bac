// What `repro` writes ahead of the runtime. `plan.rs` and `bundle.rs` have the other side.

type Side = "program" | "server";

interface Turn {
  /** For a reader. */
  what: string;
  side: Side;
  /** The kind of thing to release, and which of those that are held, from the oldest. */
  key: string;
  nth?: number;
  lines?: string[];
  findings?: string[];
  /** For each topic, its values in order, each with how many times it is given. */
  given?: Record<string, [value: number, count: number][]>;
}

interface Bundled {
  name: string;
  kind: "script" | "module" | "commonjs" | "json";
  lines: string[];
}

type Action =
  | { kind: "click" | "dblclick" | "blur"; element: string }
  | { kind: "input" | "keydown" | "type"; element: string; text: string }
  | { kind: "scroll" | "resize" | "blur" | "offline" | "online" | "hide" | "show" };

declare const plan: {
  schedule: string;
  host: "browser" | "node";
  followsEngine: boolean;
  turns: Turn[];
  /** What to say of a run that has no end. */
  endless?: { isOneTurn: boolean; note: string };
  responses: { path: string; answer: [status: number, body: string] | null }[];
  user: Action[];
  files: Bundled[];
  entry?: string;
  server?: string;
  markup?: string[];
  /** The files of the page's script elements, by their `src` or their text. */
  scripts: { src: string | null; text: string | null; file?: string }[];
  /** Node's globals that a program for a browser asks about. */
  hidden: string[];
};

/** A function to call in a task of its own, a promise to wait for, or the key under which the rest is held back. */
type Step = (() => unknown) | Promise<unknown> | string;
type Steps = Generator<Step, void, void>;

interface Held {
  side: Side;
  key: string;
  age: number;
  steps: Steps;
}

/** What differs between Node and a browser. */
interface Engine {
  later(task: () => void): void;
  /** Writes to standard error, or its like. */
  tell(text: string): void;
  /** Prints a line of the outcome. */
  print(line: string): void;
  inspect(value: unknown): string;
  halt(text: string): void;
  runScript(file: Bundled): void;
  urlOf(file: Bundled): string;
  finish(): void;
}
