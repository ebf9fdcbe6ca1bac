// What Node prints for a random program over sockets must be an outcome of the model of that version of Node.
//
// The programs set no timer, so `--strict` loses nothing, and no run is excused for being late.
//
// `.ci/sockets` runs this. `NODE` is the Node to compare with, and `SEED` and `PROGRAMS` choose other programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { program } from "../../viewer/tests/support.js";
import { inNode } from "./drivers.js";
import { check } from "./model.js";
import { seeded } from "./programs.js";
import { KINDS, randomProgram } from "./socket-programs.js";

const { SEED = 1, PROGRAMS = 40, NODE = process.execPath } = process.env;
const version = execFileSync(NODE, ["--version"], { encoding: "utf8" }).trim();
const FLAGS = ["--strict", "--list", "0", "--jobs", "1", "--quirks", version.startsWith("v20") ? "node-20" : "none"];
/** Of the programs, at most this share may have too many states. */
const MOST_UNDECIDED = 0.1;

async function verdict(file, model = file) {
  const { value: lines } = await inNode(file).next();
  const claim = `possible output ${lines.map((line) => JSON.stringify(line)).join(", ")}`;
  const { claims } = await check(model, "--claim", claim, ...FLAGS);
  return { lines, verdict: claims[0].verdict };
}

for (const kind of Object.keys(KINDS)) {
  test(`Node ${version} prints outcomes of random programs on ${kind}`, async (context) => {
    const [below, counts] = [seeded(Number(SEED)), { holds: 0, fails: 0, unknown: 0 }];
    const files = Array.from({ length: kind === "fetch" ? PROGRAMS / 4 : PROGRAMS }, () =>
      program(randomProgram(kind, below)),
    );
    const queue = files.values();
    async function lane() {
      for (const file of queue) {
        const found = await verdict(file);
        counts[found.verdict]++;
        if (found.verdict === "fails") context.diagnostic(`${readFileSync(file)}\n${JSON.stringify(found.lines)}`);
      }
    }
    await Promise.all([lane(), lane()]);
    context.diagnostic(JSON.stringify(counts));
    assert.equal(counts.fails, 0);
    assert.ok(counts.unknown <= MOST_UNDECIDED * files.length);
  });
}

test("a model in which a shutdown takes a turn like any I/O is found out", async () => {
  const text = (end) => `// @host node
    const net = require("node:net"), server = net.createServer(() => server.close()).listen(0, () => {
      const it = net.connect(server.address().port, "127.0.0.1", () => {
        setImmediate(() => console.log("immediate"));
        ${end}
      });
    });`;
  const real = program(text(`it.end(() => console.log("finish"));`));
  const model = program(text(`it.end(); require("node:fs").stat(".", () => console.log("finish"));`));
  assert.equal((await verdict(real)).verdict, "holds");
  assert.equal((await verdict(real, model)).verdict, "fails");
});
