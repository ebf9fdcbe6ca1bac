// What a real engine prints must be an outcome of the model, under `--strict` and that engine's quirks.
//
// `.ci/browser` runs this. `SEED` and `PROGRAMS` choose other random programs and more of them, and `NODE` another Node.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { after, before, test } from "node:test";

import { binary, launch, program, root } from "../../viewer/tests/support.js";
import { inChromium, inNode } from "./drivers.js";
import { randomProgram, seeded } from "./programs.js";

const { SEED = 1, PROGRAMS = 100 } = process.env;
const LANES = 3;
/** An engine can stray now and then, where the docs say that it does. A program that strays this often fails. */
const RUNS = 4;
/** And so does a set of programs in which more than this share strayed at all, or could not be judged. */
const MOST_DOUBTS = 0.05;

/** The cases that no driver here can run, by their names or their text, besides those that may never end. */
const LEFT_OUT = [
  [/\.ts$|^loading\/.*\.c?js$/, "TypeScript and CommonJS need a bundler"],
  [/^node-test\//, "Node's test runner prints a report of its own"],
  [/^rules\/node-io\.js$/, "Node's driver has no server"],
  [/^rules\/loops-interleave\.js$/, "a worker's console is not recorded"],
  [/@user (scroll|resize)|@connections/, "the driver does not do that"],
  [/\b60_000\b/, "it takes a minute"],
];

function check(file, ...flags) {
  const words = ["check", "--json", "--max-states", "20000", "--max-time", "600", ...flags, file];
  return new Promise((resolve, reject) => {
    execFile(binary, words, { maxBuffer: 1 << 28 }, (error, stdout, stderr) => {
      [undefined, 1, 3].includes(error?.code) ? resolve(JSON.parse(stdout)) : reject(new Error(stderr));
    });
  });
}

/** `holds` if some run of the model prints just these lines. */
async function verdict(file, lines, flags) {
  if (lines.length === 0) {
    const { outcomes } = await check(file, "--strict", ...flags);
    return outcomes.listed.some((outcome) => outcome.lines.length === 0) ? "holds" : "fails";
  }
  const claim = `possible output ${lines.map((line) => JSON.stringify(line)).join(", ")}`;
  return (await check(file, "--strict", "--list", "0", "--claim", claim, ...flags)).claims.at(-1).verdict;
}

async function inLanes(items, work) {
  const queue = items.values();
  await Promise.all(
    Array.from({ length: LANES }, async (_, lane) => {
      for (const item of queue) await work(item, lane);
    }),
  );
}

/** For each file whose first run was no outcome of its `model`: the runs up to one that was. */
async function strays(files, { run, flags }, model = (file) => file) {
  const found = [];
  await inLanes(files, async (file, lane) => {
    const runs = [];
    for (let last; runs.length < RUNS; runs.push(last)) {
      for await (const lines of run(file, lane)) {
        last = { lines, verdict: await verdict(model(file), lines, flags) };
        if (last.verdict !== "fails") break;
      }
      if (last.verdict === "holds") break;
    }
    if (runs.length > 0)
      found.push({ file, runs, always: runs.filter((it) => it.verdict === "fails").length === RUNS });
  });
  return found;
}

async function agrees(context, files, engine) {
  const found = await strays(files, engine);
  for (const { file, runs } of found) {
    const shown = file.startsWith(root) ? relative(root, file) : readFileSync(file, "utf8");
    context.diagnostic(`${shown}\n${runs.map((run) => `  ${run.verdict}: ${JSON.stringify(run.lines)}`).join("\n")}`);
  }
  context.diagnostic(`${files.length - found.length} of ${files.length} programs agreed on their first run`);
  assert.deepEqual(
    found.filter((it) => it.always).map((it) => it.file),
    [],
  );
  assert.ok(found.length <= Math.max(2, MOST_DOUBTS * files.length));
}

function randomFiles(host, count) {
  const below = seeded(Number(SEED));
  return Array.from({ length: count }, () => program(randomProgram(host, below)));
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

const NODE = { name: "Node", host: "node", leastCases: 20, flags: [], run: inNode };
const CHROMIUM = {
  name: "Chromium",
  host: "browser",
  leastCases: 100,
  flags: ["--quirks", "chromium"],
  run: (file, lane) => inChromium(pages[lane], file),
};

for (const engine of [NODE, CHROMIUM]) {
  test(`${engine.name} prints outcomes of random programs`, (context) =>
    agrees(context, randomFiles(engine.host, Number(PROGRAMS)), engine));

  test(`${engine.name} prints outcomes of the cases`, async (context) => {
    const files = await cases(engine.host);
    await agrees(context, files, engine);
    assert.ok(files.length >= engine.leastCases, `only ${files.length} cases ran`);
  });
}

test("a model that takes ticks for microtasks is found out", async () => {
  const mutant = (file) => program(readFileSync(file, "utf8").replaceAll("process.nextTick", "queueMicrotask"));
  const files = randomFiles("node", 100).filter((file) => /nextTick/.test(readFileSync(file, "utf8")));
  assert.ok((await strays(files, NODE, mutant)).some((it) => it.always));
});

test("a model without Chromium's quirks is found out", async () => {
  const file = join(root, "cases/rules/error-order.js");
  for await (const lines of CHROMIUM.run(file, 0)) {
    if ((await verdict(file, lines, CHROMIUM.flags)) === "holds")
      return assert.equal(await verdict(file, lines, []), "fails");
  }
  assert.fail("Chromium printed no outcome");
});
