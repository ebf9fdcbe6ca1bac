// What Chromium prints for a random program over IndexedDB must be an outcome of the model with no flags.
//
// No bound on time orders a database's events, so a busy machine excuses nothing. `SEED` and `PROGRAMS` choose other programs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { launch, program } from "../../viewer/tests/support.js";
import { DATABASE_KINDS, randomDatabaseProgram } from "./database-programs.js";
import { inChromium } from "./drivers.js";
import { verdict } from "./model.js";
import { seeded } from "./programs.js";

const { SEED = 1, PROGRAMS = 10 } = process.env;

let browser, page;
before(async () => {
  browser = await launch();
  page = await browser.newPage();
});
after(() => browser.close());

let databases = 0;

function randomFiles(kind) {
  const below = seeded(Number(SEED));
  return Array.from({ length: Number(PROGRAMS) }, () =>
    program(randomDatabaseProgram(kind, below, `db${++databases}`)),
  );
}

for (const kind of DATABASE_KINDS) {
  test(`Chromium prints outcomes of random programs on ${kind}`, async () => {
    for (const file of randomFiles(kind)) {
      let lines, found;
      for await (lines of inChromium(page, file)) {
        found = await verdict(file, lines, []);
        if (found === "holds") break;
      }
      assert.equal(found, "holds", `${readFileSync(file, "utf8")}\nChromium printed:\n${lines.join("\n")}`);
    }
  });
}

test("a model whose `add` overwrites is found out", async () => {
  for (const file of randomFiles("records")) {
    const mutant = program(readFileSync(file, "utf8").replaceAll(".add(", ".put("));
    for await (const lines of inChromium(page, file)) {
      if ((await verdict(file, lines, [])) !== "holds") continue;
      if ((await verdict(mutant, lines, [])) === "fails") return;
      break;
    }
  }
  assert.fail("the mutant printed all that Chromium did");
});
