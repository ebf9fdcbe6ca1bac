// The data that src/viewer writes into the page. It is internal: scripts should read `check --json`.

/** An index into one of the atlas's arrays. */
type Id = number;
/** A file and a line. */
type Place = [file: Id, line: number];
type Thing = [words: string, at: Place | null, depth: number];
type List = [things: Id[], more: number];

/** Printed lines, without their middle if there are many. */
interface Lines {
  first: string[];
  hidden: number;
  last: string[];
}
interface Step {
  thing: Id;
  rules: string[];
  kind: "print" | "routine" | "note" | "rule" | "gap";
  /** It is folded. This names the package whose step it is, or is empty. */
  foreign?: string;
}
interface Rule {
  title: string;
  mark: string;
  guard: string;
  effect: string;
  link: string;
}

/** One loop's lists at one moment. */
interface Moment {
  stack: Id;
  suspended: Id;
  microtasks: Id;
  timers: Id;
  requests: Id;
  frame: Id;
  queues: [source: string, tasks: Id][];
}

interface Stuck {
  rule: string | null;
  cycle: Id[];
  starved: Id;
  repeats: Lines;
  why: string;
  remedy: string;
}
interface Renaming {
  pending: Record<string, string>;
  later: Record<string, number>;
}

/** A turn, or several that are folded. */
interface Edge {
  token: string;
  task: Id;
  on: number;
  to: Id | null;
  turns: number;
  /** When it first reads the clock, in milliseconds since the run began. */
  time?: number;
  /** The random numbers that its token supplies. */
  draws?: number[];
  /** What its picks mean. */
  labels?: string[];
  /** The events of the user's action that had a listener. */
  events?: string;
  /** The agent whose lines it prints. */
  printer?: string;
  /** Of its timer. */
  delay?: number;
  /** For each task that waits after it: its slot before, or which of its new like tasks it is. */
  descents: (number | { nth: number | null })[] | null;
  first_moment: Id | null;
  steps: [step: Id, after: Id | null][];
  more_steps: number;
  more_lines: Lines;
  last_moment: Id | null;
  findings: { kind: string; proven: boolean; message: Id; place: string }[];
  stuck?: Stuck;
  renaming?: Renaming;
}

interface Choice {
  token: string;
  task: Id;
  /** Its place among all that waits. */
  slot: number | null;
  edge: Id | null;
}
type Ends = "idle" | "exit" | "starved" | "blocked" | "never";

/** All the states of one identity, between two turns. The first is the start. */
interface Junction {
  choices: Choice[];
  ways: number;
  waiting: Record<string, Id>;
  names?: Record<string, string>;
  left_waiting: Id[];
  ends: Ends;
}

/** A claim, as an automaton over edges. Its progress starts at 0. */
interface Monitor {
  claim: string;
  moves: [edge: Id, progress: number, next: number | { reason: string | null; at: Place | null }][];
  unmet: [progress: number, ends: Ends][];
}

interface Atlas {
  /** What a schedule starts with. */
  heading: string;
  is_node: boolean;
  files: { name: string; label: string; is_package: boolean; lines: [number, string][] }[];
  monitors: Monitor[];
  tables: { things: Thing[]; lists: List[]; moments: Moment[]; steps: Step[]; rules: Record<string, Rule> };
  junctions: Junction[];
  edges: Edge[];
  runs: Record<string, { edges: Id[]; cycle_from: number | null; is_cut: boolean }>;
}

type Verdict = "holds" | "fails" | "unknown" | "vacuous";
/** What can give something that the standard's text with short turns cannot. */
type Only = ("chromium" | "firefox" | "node-20" | "node-26.15" | "long-turn")[];
interface Outcome {
  lines: Lines;
  repeats: Lines;
  ends: Ends;
  schedule: string;
  needs: string[] | null;
  only: Only;
}

interface Use {
  words: string;
  /** The same without who does it. */
  predicate: string;
  /** Its number in the failing run. */
  turn: number | null;
  at: Place;
  caller: Place | null;
}
interface Decision {
  title: string;
  given: string[];
  /** The one that comes first in the failing run, and the one that overtakes it unless the choice is inside a turn. */
  tasks: { name: string; at: Place | null }[];
  /** Their numbers in the failing run, and in the passing one. */
  turns: [number, number | null];
  passing_turns: (number | null)[];
  shared: { title: string; name: string; uses: Use[] }[];
  /** The schedule of the nearest run that passes. */
  passing: string;
}
type Decisive = Decision | "no race" | null;

interface Claim {
  claim: string;
  refuted: boolean;
  verdict: Verdict;
  guaranteed: boolean | null;
  reason: string | null;
  schedule: string | null;
  other: string | null;
  only: Only;
  decisive: Decisive;
  margin: { jitter: number | null; needs: string[] | null } | null;
  basis: { remark: string; chain: { rule: string; text: string }[] } | null;
}

interface Finding {
  kind: string;
  proven: boolean;
  expected: boolean;
  message: string;
  at: Place | null;
  /** With its column. */
  place: string | null;
  schedule: string;
  only: Only;
  /** For a flaky test: a run that passes, and the least jitter under which one fails. */
  passing?: string | null;
  lateness?: number | null;
  /** With a bound on latency of fewer milliseconds, there is no such finding. */
  latency: number | null;
  decisive: Decisive;
}

/** A finding that only the bound on lateness keeps away. The atlas does not have its run. */
interface NearFinding {
  kind: string;
  message: string;
  at: Place;
  /** The least that lets it happen, or `null` if only `--strict` is known to. */
  jitter: number | null;
  schedule: string;
}

interface CheckReport {
  file: string;
  status: number;
  summary: string;
  complete: boolean;
  count: string;
  pattern: string | null;
  outcomes: Outcome[];
  claims: Claim[];
  findings: Finding[];
  near_findings: NearFinding[];
  stated_output: { at: string; verdict: "only" | "one-of-several" | "impossible" | "unknown" } | null;
  expectations: { kind: string; verdict: Verdict }[];
  left_waiting: { at: Place; schedule: string }[];
  assumptions: string[];
  undecided: string[];
  stats: { states: number; transitions?: number };
}

interface Survey {
  report: CheckReport;
  atlas: Atlas;
}

interface ListedTest {
  name: string;
  verdict: "passes" | "skipped" | "unknown" | "refused" | "flaky" | "fails";
  message: string | null;
  schedule: string | null;
  survey: number | null;
}
/** The report of `loopcheck test`. The page opens on the first survey. */
interface Suite {
  files: { file: string; error: string | null; tests: ListedTest[] }[];
  status: number;
  summary: string;
  surveys: Survey[];
}

// What the page works out from that.

/** A claim or a finding that a run shows to fail. */
interface Fault {
  source: Claim | Finding;
  /** That of its stop. */
  key: string;
  word: string;
  title: string | null;
  message: string | null;
  at: Place | null;
  schedule: string;
  decision: Decision | null;
  /** Every schedule has it. */
  isCertain: boolean;
}
/** By a turn's index: which task of a decisive choice it is, and what it does with the things that are shared. */
type Roles = Map<number, { name: string | null; uses: { words: string; at: Place }[] }>;

/** The index of the turn that asked for a task, and which of its like tasks that is. */
interface Origin {
  parent: number;
  nth: number | null;
}
interface Turn {
  number: number;
  task?: Id;
  /** The earliest that fits, in milliseconds. */
  time: number;
  origin: Origin | null;
  /** By slot, as the turn starts. */
  waiting: (Origin | undefined)[];
}
interface Breach {
  claim: string;
  turn: number;
  reason: string | null;
  at: Place | null;
}

/** A path through the atlas, from its start. */
interface Run {
  edges: Id[];
  /** The turn that it comes back to, if it does. */
  cycleFrom: number | null;
  /** The schedule by which the report names it. */
  named: string | null;
  /** The choice after its last turn, if the page does not carry that. */
  missing: Choice | null;
}

/** One loop's lists by lane. The name of a task queue's lane starts with `queue:`. */
type Lanes = Map<string, List>;

/** A place where the stepper can stand. */
interface Stop {
  kind: "turn" | "rule" | "note" | "print" | "fold" | "finding" | "breach" | "end";
  /** Which finding or claim it is. */
  fault?: string;
  /** An index into the run's edges; their number at the end. */
  turn: number;
  words: string;
  at: Place | null;
  rules: string[];
  /** `null` after turns that are folded. */
  lanes: Lanes | null;
  /** Whose lanes they are. */
  on: number;
  /** How many entries the console has by now. */
  printed: number;
}

/** An entry of the console. */
interface Printed {
  text: string;
  isGap: boolean;
  /** The agent, if it has a name. */
  by?: string;
}

// The playground.

/** A program and its settings as the form and a link have them, valid or not. Quirks of `""` are all. */
interface Draft {
  name: string;
  text: string;
  host: string;
  /** Or `strict`. */
  jitter: string;
  quirks: string;
  latency: string;
  faults: string;
}
interface StoredDraft {
  key: string;
  time: number;
  draft: Draft;
}
/** What a link holds. */
interface Arrival {
  draft: Draft;
  /** Why that is not to be taken for the whole program. */
  fault?: string;
  mayBeCut?: boolean;
}
type Selected = [start: number, end: number];
/** What undo goes back to: the text alone, or with `isWhole` another program. */
interface Snapshot {
  draft: Draft;
  selection: Selected;
  isWhole: boolean;
}
/** The settings that a program's directives make. */
type Directed = Partial<Record<"host" | "quirks" | "latency", string | null>>;
type Answer = (Survey | { error: Refusal }) & { directed?: Directed };
interface Refusal {
  message: string;
  at: { file: string; line: number; column: number; code: string } | null;
}
