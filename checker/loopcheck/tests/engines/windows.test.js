// What the tabs and the frames of a real browser record for a random program must be a run of the model.
//
// Tabs are processes, and a busy machine breaks any bound on how late they are. So a run may need `--strict`.
// `SEED` and `PROGRAMS` choose other programs and more of them, and `FIREFOX` names a Firefox to run them in.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { program } from "../../viewer/tests/support.js";
import { check, verdict } from "./model.js";
import { seeded } from "./programs.js";
import { openBrowser } from "./window-driver.js";
import { randomFrames, randomTab } from "./window-programs.js";

const { SEED = 1, PROGRAMS = 6 } = process.env;
const LANES = 2;
/** The share of the programs whose search may be too large. */
const MOST_UNDECIDED = 0.25;

const folder = mkdtempSync(join(tmpdir(), "loopcheck-windows-"));
let browser;
before(async () => (browser = await openBrowser()));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Nothing orders the lines of two tabs. So in the model each draws its number, and says whether it has recorded its `reports`. */
async function judgeTabs(script, reports, flags) {
  const file = program(`// @tabs 2
const tab = Math.random() < 0.5 ? "0" : "1";
let rest = ${JSON.stringify(reports)}[tab];
function record(line) {
  if (rest?.length === 0) console.log("too many");
  rest = rest?.[0] === line ? rest.slice(1) : undefined;
  if (rest?.length === 0) console.log("all of " + tab);
}
if (rest.length === 0) console.log("all of " + tab);
${script}`);
  const { complete, outcomes } = await check(file, "--list", "1000", ...flags);
  const isRun = ({ lines }) =>
    lines
      .map((line) => line.replace("tab 2: ", ""))
      .sort()
      .join() === "all of 0,all of 1";
  return outcomes.listed.some(isRun) ? "holds" : complete ? "fails" : "unknown";
}

const recordingBy = (call, files) =>
  Object.entries(files).map(([name, text]) => [name, text.replaceAll("record(", `${call}(`)]);

function judgeFrames(files, [lines], flags) {
  const site = mkdtempSync(join(folder, "site-"));
  for (const [name, text] of recordingBy("console.log", files)) writeFileSync(join(site, name), text);
  return verdict(join(site, "index.html"), lines, flags);
}

const TABS = {
  random: randomTab,
  run: (script) => browser.run({ "index.html": `<script>${script}</script>` }, { tabs: 2 }),
  judge: judgeTabs,
};
const FRAMES = {
  random: randomFrames,
  run: (files) => browser.run(Object.fromEntries(recordingBy("top.record", files))),
  judge: judgeFrames,
};

for (const [name, { random, run, judge }] of Object.entries({ tabs: TABS, frames: FRAMES })) {
  test(`a browser's runs of random programs with ${name} are the model's`, async (context) => {
    const below = seeded(Number(SEED));
    const queue = Array.from({ length: Number(PROGRAMS) }, () => random(below)).values();
    const counts = { holds: 0, late: 0, unknown: 0, fails: 0 };
    const lane = async () => {
      for (const made of queue) {
        const reports = await run(made);
        let found = await judge(made, reports, []);
        if (found === "fails") found = (await judge(made, reports, ["--strict"])).replace("holds", "late");
        counts[found]++;
        if (found === "fails")
          context.diagnostic(`${made["index.html"] ?? made}\n${made["frame.html"] ?? ""}\n${JSON.stringify(reports)}`);
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    context.diagnostic(JSON.stringify(counts));
    assert.equal(counts.fails, 0);
    assert.ok(counts.unknown <= MOST_UNDECIDED * PROGRAMS);
  });
}

test("a model whose tabs share no storage is found out", async () => {
  const script = `onstorage = ({ key }) => record("heard " + key);
    const channel = new BroadcastChannel("c");
    channel.onmessage = () => (localStorage[tab] = 1);
    channel.postMessage(0);`;
  let reports = [];
  for (let runs = 0; runs < 5 && reports.flat().length === 0; runs++) reports = await TABS.run(script);
  assert.equal(await judgeTabs(script, reports, ["--strict"]), "holds");
  assert.equal(await judgeTabs(script.replace("localStorage", "sessionStorage"), reports, ["--strict"]), "fails");
});
