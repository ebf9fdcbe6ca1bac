// What an engine prints for a random program over streams, sockets or event streams must be an outcome of its model.
//
// A program over streams alone has one outcome, which counts every microtask. The others run under `--strict`, so no run is
// excused for being late.
//
// `.ci/browser` runs this for Chromium, and `.ci/sockets` for Node. `ENGINE` is `chromium`, `firefox` or `node`, `NODE` is
// the Node to compare with, and `SEED` and `PROGRAMS` choose other programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { before, test } from "node:test";

import { program } from "../../viewer/tests/support.js";
import { inNode } from "./drivers.js";
import { check } from "./model.js";
import { seeded } from "./programs.js";
import { PHRASES_OF, randomProgram } from "./stream-programs.js";
import { printedIn } from "./stream-site.js";

const { SEED = 1, PROGRAMS = 100, ENGINE = "chromium", NODE = process.execPath } = process.env;
const isNode = ENGINE === "node";
const isNode20 = isNode && execFileSync(NODE, ["--version"], { encoding: "utf8" }).startsWith("v20");
const QUIRKS = ["--quirks", !isNode ? ENGINE : isNode20 ? "node-20" : "none"];
/** So many programs over streams share a file, since starting the model takes longer than running one. */
const BATCH = 50;
const BORDER = "next program";

const below = seeded(Number(SEED));
const some = (kind, length) =>
  Array.from({ length }, () => ({ kind, ...randomProgram(kind, below, PHRASES_OF[ENGINE]) }));
const [local, racing] = isNode ? [["streams", "adapters"], ["bodies"]] : [["streams"], ["bodies", "sockets", "events"]];
const programs = [
  ...local.flatMap((kind) => some(kind, Number(PROGRAMS))),
  ...racing.flatMap((kind) => some(kind, PROGRAMS / 10)),
];
const ofKind = (wanted) => programs.filter(({ kind }) => kind === wanted);

const batches = (all) =>
  Array.from({ length: Math.ceil(all.length / BATCH) }, (_, at) => all.slice(at * BATCH, (at + 1) * BATCH));

function fileOf(batch) {
  const start = isNode ? `// @host node\nprocess.on("unhandledRejection", () => {});\n` : "";
  const parts = batch.map(({ text }) => `await (async () => {\n${text}\n})();\nconsole.log("${BORDER}");\n`);
  return program(`${start}(async () => {\n${parts.join("")}})();`);
}

function split(lines) {
  const parts = [[]];
  for (const line of lines) line === BORDER ? parts.push([]) : parts.at(-1).push(line);
  return parts.slice(0, -1);
}

before(async () => {
  const printed = isNode ? [] : await printedIn(ENGINE, programs);
  for (const batch of isNode ? batches(programs) : [])
    printed.push(...split((await inNode(fileOf(batch)).next()).value));
  assert.equal(printed.length, programs.length);
  programs.forEach((it, at) => (it.printed = printed[at]));
});

/** The programs for which the model under these flags has another outcome than the engine's. */
async function differing(batch, flags) {
  const { complete, outcomes } = await check(fileOf(batch), "--jobs", "1", ...flags);
  assert.ok(complete);
  const modelled = outcomes.listed.map(({ lines }) => split(lines));
  return batch.flatMap(({ text, printed }, at) => {
    const other = modelled.find((outcome) => String(outcome[at]) !== String(printed));
    return other ? [`${text}\nengine: ${printed.join("; ")}\nmodel:  ${other[at]?.join("; ")}`] : [];
  });
}

async function inPairs(items, work) {
  const [queue, results] = [items.values(), []];
  async function lane() {
    for (const item of queue) results.push(...(await work(item)));
  }
  await Promise.all([lane(), lane()]);
  return results;
}

function expectNone(context, wrong, all) {
  for (const shown of wrong) context.diagnostic(shown);
  assert.equal(wrong.length, 0, `${wrong.length} of ${all.length} programs disagreed`);
}

for (const kind of local) {
  test(`${ENGINE} takes the model's microtasks in random programs on ${kind}`, async (context) =>
    expectNone(context, await inPairs(batches(ofKind(kind)), (batch) => differing(batch, QUIRKS)), ofKind(kind)));
}

async function stray({ text, server, printed }) {
  const directive = isNode ? "@host node" : `@server ./${basename(program(server))}`;
  const file = program(`// ${directive}\n(async () => {\n${text}\n})();`);
  const claim = `possible output ${printed.map((line) => JSON.stringify(line)).join(", ")}`;
  const { claims } = await check(file, "--strict", "--list", "0", "--jobs", "1", "--claim", claim, ...QUIRKS);
  return claims[0].verdict === "holds" ? [] : [`${text}\n${server}\n${claims[0].verdict}: ${printed.join("; ")}`];
}

for (const kind of racing) {
  test(`${ENGINE} prints outcomes of random programs on ${kind}`, async (context) =>
    expectNone(context, await inPairs(ofKind(kind), stray), ofKind(kind)));
}

test("the model of another engine is found out", async () => {
  const other = isNode ? (isNode20 ? "none" : "node-20") : "none";
  assert.notEqual((await differing(batches(ofKind("streams"))[0], ["--quirks", other])).length, 0);
});
