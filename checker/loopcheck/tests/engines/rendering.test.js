// What Chromium prints for a random program over transitions, animations and observers must be an outcome of the model.
//
// `.ci/browser` runs this. `SEED` and `PROGRAMS` choose other programs and more of them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { launch, program } from "../../viewer/tests/support.js";
import { inChromium } from "./drivers.js";
import { verdict } from "./model.js";
import { seeded } from "./programs.js";
import { RENDERING } from "./rendering-programs.js";

const { SEED = 1, PROGRAMS = 20 } = process.env;
const LANES = 3;
/** A busy machine draws late, but not in the same program every time. */
const RUNS = 4;

let browser, pages;
before(async () => {
  browser = await launch();
  pages = await Promise.all(Array.from({ length: LANES }, () => browser.newPage()));
});
after(() => browser.close());

/** The first silence is shorter than a transition. */
async function printed(page, file) {
  let silences = 0;
  for await (const lines of inChromium(page, file, { atRest: true })) if (++silences === 2) return lines;
}

async function judge(page, file, model = file) {
  const strays = [];
  while (strays.length < RUNS) {
    const lines = await printed(page, file);
    const found = await verdict(model, lines, []);
    if (found !== "fails") return { file, found, lines, strays };
    strays.push(lines);
  }
  return { file, found: "fails", lines: [], strays };
}

for (const [kind, make] of Object.entries(RENDERING)) {
  test(`Chromium prints outcomes of random programs on ${kind}`, async (context) => {
    const below = seeded(Number(SEED));
    const queue = Array.from({ length: Number(PROGRAMS) }, () => program(make(below))).values();
    const runs = [];
    const work = async (page) => {
      for (const file of queue) runs.push(await judge(page, file));
    };
    await Promise.all(pages.map(work));
    for (const { file, strays } of runs.filter((run) => run.strays.length > 0)) {
      context.diagnostic(`${readFileSync(file, "utf8")}\n${strays.map((lines) => JSON.stringify(lines)).join("\n")}`);
    }
    const count = (passes) => runs.filter(passes).length;
    const [wrong, undecided] = ["fails", "unknown"].map((wanted) => count((run) => run.found === wanted));
    const heard = count((run) => run.lines.some((line) => !line.startsWith("step")));
    const strayed = count((run) => run.strays.length > 0);
    const summary = `Of ${runs.length} programs, ${heard} heard something, ${wrong} disagreed, ${strayed} strayed once and ${undecided} were undecided`;
    context.diagnostic(summary);
    assert.equal(wrong, 0, summary);
    assert.ok(strayed + undecided <= Math.max(2, runs.length / 10) && heard >= runs.length / 3, summary);
  });
}

test("a model in which reading the layout does nothing is found out", async () => {
  const text = (read) => `document.body.innerHTML = "<p id=a style='transition: opacity 30ms'>a";
    a.ontransitionend = () => console.log("end");
    ${read}
    a.style.opacity = 0;`;
  assert.equal((await judge(pages[0], program(text("a.offsetHeight;")), program(text("")))).found, "fails");
});
