// What a real engine prints for a random program must be an outcome of the model with no flags.
//
// A busy machine breaks the default's bound on lateness, but not in the same program every time. So an output that needs
// more lateness is excused if another run of its program needs no excuse. Any other stray must not come twice.
//
// `.ci/browser` runs this. `SEED` and `PROGRAMS` choose other random programs and more of them, and `NODE` another Node.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { after, before, test } from "node:test";

import { launch, program, root } from "../../viewer/tests/support.js";
import { inChromium, inNode } from "./drivers.js";
import { check, verdict } from "./model.js";
import { KINDS, PRELUDES, randomForms, seeded } from "./programs.js";

const { SEED = 1, PROGRAMS = 60 } = process.env;
const LANES = 3;
/** How often a program that strayed is run at most. */
const RUNS = 16;
/** A set fails if more than this share of its programs strayed in a way that lateness does not explain, or is undecided. */
const MOST_DOUBTS = 0.05;
/** And if more than this share was late on its first run. */
const MOST_LATE = 0.33;

/** The cases that no driver here can run, by their names or their text, besides those that may never end. */
const LEFT_OUT = [
  [/\.ts$|^loading\/.*\.c?js$/, "TypeScript and CommonJS need a bundler"],
  [/^node-test\//, "Node's test runner prints a report of its own"],
  [/^rules\/node-io\.js$/, "Node's driver has no server"],
  [/^rules\/loops-interleave\.js$/, "a worker's console is not recorded"],
  [/@user (scroll|resize|hide|show|blur$)|@connections/m, "the driver does not do that"],
  [/_pusher|_chat-(socket|events)/, "the driver's server does not push, and `streams.test.js` has one that does"],
  [/@tabs|<iframe|"iframe"/, "the driver records one window, and `windows.test.js` has one for several"],
  [/\b60_000\b/, "it takes a minute"],
];

async function inLanes(items, work) {
  const queue = items.values();
  // No lane may outlive a failure of another, since the next test uses its page.
  const lanes = await Promise.allSettled(
    Array.from({ length: LANES }, async (_, lane) => {
      for (const item of queue) await work(item, lane);
    }),
  );
  for (const lane of lanes) if (lane.status === "rejected") throw lane.reason;
}

/** The verdict under `flags`, or `late` if the lines are an outcome only under `lateFlags`. */
async function judge(file, lines, { flags, lateFlags }) {
  const found = await verdict(file, lines, flags);
  if (found !== "fails" || !lateFlags) return found;
  const late = await verdict(file, lines, lateFlags);
  return late === "holds" ? "late" : late;
}

const count = (runs, wanted) => runs.filter((run) => run.verdict === wanted).length;
const isWrong = (runs) => count(runs, "fails") >= 2 || count(runs, "fails") + count(runs, "late") === RUNS;
const isExcused = (runs) => count(runs, "fails") === 0 && runs.at(-1).verdict !== "late";

/** For each file whose first run was no outcome of its `model`: its runs, up to those that decide. */
async function strays(files, comparison, model = (file) => file) {
  async function judgedRun(file, lane) {
    let last;
    for await (const lines of comparison.run(file, lane)) {
      last = { lines, verdict: await judge(model(file), lines, comparison) };
      if (last.verdict !== "fails") break;
    }
    return last;
  }

  const found = [];
  await inLanes(files, async (file, lane) => {
    const first = await judgedRun(file, lane);
    if (first.verdict !== "holds") found.push({ file, runs: [first] });
  });
  // One at a time, so that the test's own work makes no run late.
  for (const { file, runs } of found) {
    while (runs.length < RUNS && !isWrong(runs) && !isExcused(runs)) runs.push(await judgedRun(file, 0));
  }
  return found;
}

async function agrees(context, files, comparison) {
  const found = await strays(files, comparison);
  for (const { file, runs } of found) {
    const shown = file.startsWith(root) ? relative(root, file) : readFileSync(file, "utf8");
    const outputs = new Set(runs.map((run) => `  ${run.verdict}: ${JSON.stringify(run.lines)}`));
    context.diagnostic(`${shown}\n${runs.length} runs:\n${[...outputs].join("\n")}`);
  }
  const wrong = found.filter(({ runs }) => isWrong(runs)).length;
  const late = found.filter(({ runs }) => !isWrong(runs) && runs[0].verdict === "late").length;
  const doubts = found.length - wrong - late;
  const summary = `Of ${files.length} programs, ${wrong} disagreed, ${late} ran late and ${doubts} left a doubt`;
  context.diagnostic(summary);
  assert.equal(wrong, 0, summary);
  assert.ok(doubts <= Math.max(2, MOST_DOUBTS * files.length), summary);
  assert.ok(late <= Math.max(2, MOST_LATE * files.length), summary);
}

function randomFiles(kind, host, length) {
  const below = seeded(Number(SEED));
  return Array.from({ length }, () => program(PRELUDES[host] + randomForms(kind, host, below)));
}

async function cases(host) {
  const textOf = (name) => readFileSync(join(root, "cases", name), "utf8");
  const isLeftOut = (name) => LEFT_OUT.some(([pattern]) => pattern.test(name) || pattern.test(textOf(name)));
  const isCase = (name) => /\/[^_/]+\.(m?js|cjs|ts|html)$/.test(name) && !isLeftOut(name);
  const files = readdirSync(join(root, "cases"), { recursive: true }).filter(isCase).sort();
  const hostOf = (file) => (readFileSync(file, "utf8").includes("@host node") ? "node" : "browser");
  const ending = [];
  await inLanes(
    files.map((name) => join(root, "cases", name)).filter((file) => hostOf(file) === host),
    async (file) => {
      const { claims } = await check(file, "--list", "0", "--claim", "terminates");
      if (claims.at(-1).verdict === "holds") ending.push(file);
    },
  );
  return ending;
}

let browser, pages;
before(async () => {
  browser = await launch();
  pages = await Promise.all(Array.from({ length: LANES }, () => browser.newPage()));
});
after(() => browser.close());

// A case may ask for the text alone, or show what a bound on lateness rules out. Its flags set both aside.
const NODE = {
  name: "Node",
  host: "node",
  leastCases: 20,
  random: { run: inNode, flags: [], lateFlags: ["--strict"] },
  cases: { run: inNode, flags: ["--strict"] },
};
const CHROMIUM = {
  name: "Chromium",
  host: "browser",
  leastCases: 100,
  random: {
    run: (file, lane) => inChromium(pages[lane], file, { atRest: true }),
    flags: [],
    lateFlags: ["--strict"],
  },
  cases: { run: (file, lane) => inChromium(pages[lane], file), flags: ["--strict", "--quirks", "chromium"] },
};

for (const engine of [NODE, CHROMIUM]) {
  for (const kind of Object.keys(KINDS)) {
    test(`${engine.name} prints outcomes of random programs on ${kind}`, (context) =>
      agrees(context, randomFiles(kind, engine.host, Number(PROGRAMS)), engine.random));
  }

  test(`${engine.name} prints outcomes of the cases`, async (context) => {
    const files = await cases(engine.host);
    await agrees(context, files, engine.cases);
    assert.ok(files.length >= engine.leastCases, `only ${files.length} cases ran`);
  });
}

/** Whether the comparison fails on a model that reads `to` for `from`, in one of the programs that have it. */
async function findsOut(kind, from, to) {
  const mutant = (file) => program(readFileSync(file, "utf8").replaceAll(from, to));
  for (const file of randomFiles(kind, "node", 200).filter((file) => readFileSync(file, "utf8").includes(from))) {
    const model = mutant(file);
    if ((await strays([file], NODE.random, () => model)).some(({ runs }) => isWrong(runs))) return true;
  }
  return false;
}

test("a model that takes ticks for microtasks is found out", async () =>
  assert.ok(await findsOut("tasks", "process.nextTick", "queueMicrotask")));

test("a model whose draws are all small is found out", async () =>
  assert.ok(await findsOut("time and chance", "Math.random()", "0.01")));

test("a model in which work takes no time is found out, though lateness would explain it", async () => {
  const text = (work) => `// @host node
    setTimeout(() => console.log("timer"), 10);
    ${work}
    setImmediate(() => console.log("immediate"));`;
  const model = program(text(""));
  const file = program(text("for (const end = Date.now() + 20; Date.now() < end; );"));
  const [{ runs }] = await strays([file], NODE.random, () => model);
  assert.equal(count(runs, "late"), RUNS);
  assert.ok(isWrong(runs));
});

test("a model without Chromium's quirks is found out", async () => {
  const file = join(root, "cases/rules/error-order.js");
  const under = (quirks, lines) => verdict(file, lines, ["--strict", "--quirks", quirks]);
  for await (const lines of CHROMIUM.cases.run(file, 0)) {
    if ((await under("chromium", lines)) === "holds") return assert.equal(await under("none", lines), "fails");
  }
  assert.fail("Chromium printed no outcome");
});
