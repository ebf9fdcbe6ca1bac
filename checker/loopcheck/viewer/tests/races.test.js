// A report names its race, and leads to the user's code.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { after, test } from "node:test";

import { everyStop, isOnScreen, project, testReport } from "./pages.js";
import { launch, program, report, texts, toEnd, visit } from "./support.js";

const browser = await launch();
after(() => browser.close());

const PHONE = { viewport: { width: 390, height: 760 } };
const MUTEX = {
  "node_modules/mutex/package.json": `{ "name": "mutex" }`,
  "node_modules/mutex/index.js": `let last = Promise.resolve();
exports.exclusively = (work) => (last = last.then(async () => { await null; await null; return work(); }));`,
};

test("a race on a file has both lines and the file, and its turns are marked", async () => {
  for (const [file, shared, lines] of [
    ["cases/everyday/config-file.mjs", /the file \S+\/config\.json$/, ["line 12", "line 19"]],
    ["cases/node-test/flaky-sleep.test.mjs", /the file \/tmp\/draft\.txt$/, ["line 17", "line 10"]],
  ]) {
    await visit(browser, report(file), async (page) => {
      assert.match(await page.textContent(".story h3"), shared);
      assert.deepEqual(await texts(page, ".story .quotation .place"), lines);
      assert.equal(await page.textContent(".box.current.decisive text.flag"), "first");
      assert.equal(await page.textContent(".narration .badge"), "decisive turn: first");
      assert.match(await page.textContent(".line[aria-current]"), /readFile/);
      assert.equal(await page.locator(".line.racing").count(), 2);

      await page.getByRole("button", { name: "Show the passing run" }).click();
      assert.deepEqual(await texts(page, ".moment .badge.race"), ["second", "first"]);
    });
  }
});

test("storage, a lock and a socket are shared things too", async () => {
  const lock = program(`// @claim always "a" before "b"
for (const name of "ab") fetch(name).then(() => navigator.locks.request("turn", () => console.log(name)));`);
  for (const [file, title] of [
    ["cases/rules/storage-stale.js", /the localStorage key visits$/],
    [lock, /the lock turn$/],
    ["cases/services/framing.mjs", /the server's socket$/],
  ]) {
    await visit(browser, report(file), async (page) => {
      assert.match(await page.textContent(".story h3"), title);
      assert.ok((await page.locator(".story .quotation.racing").count()) >= 2);
    });
  }
});

test("a package's steps are folded, and only the user's lines are lit", () => {
  const file = project({
    "main.js": `// @host node
const { exclusively } = require("mutex");
exclusively(() => console.log("inside"));`,
    ...MUTEX,
  });
  return visit(browser, report(file), async (page) => {
    const stops = await everyStop(page);
    assert.deepEqual([...new Set(stops.map((stop) => stop.file))], ["main.js"]);
    assert.match(stops.find((stop) => stop.kind === "fold").said, /^\d+ steps of mutex$/);
    assert.match(String(stops.find((stop) => stop.kind === "print").lanes.stack), /of a packagemain\.js:3/);
    await page.getByLabel(/Show the steps/).check();
    const all = await everyStop(page);
    assert.ok(all.length > stops.length + 4 && all.every((stop) => stop.kind !== "fold"));
  });
});

test("two files of one name are told apart, and each place is a link to its line", () => {
  const padding = "\n//".repeat(400);
  const file = project({
    "main.mjs": `import "./a/index.mjs"; import "./b/index.mjs";`,
    "a/index.mjs": `fetch("/a").then(() => {${padding}\n  globalThis.ready = true;\n});`,
    "b/index.mjs": `fetch("/b").then(() => console.assert(globalThis.ready));`,
  });
  return visit(browser, report(file), async (page) => {
    assert.deepEqual(await texts(page, ".story .quotation .place"), ["b/index.mjs:1", "a/index.mjs:402"]);
    await page.locator(".story .quotation .place").last().click();
    assert.equal(await page.textContent(".source h3 span"), "a/index.mjs");
    assert.match(await page.textContent(".line[aria-current]"), /ready = true/);
    assert.ok(await isOnScreen(page, ".line[aria-current]"));
  });
});

test("each of two failures lights its own line, on the screen", async () => {
  const file = program(`console.assert(false, "one");${"\n//".repeat(90)}\nconsole.assert(false, "two");`);
  for (const options of [{}, PHONE]) {
    const choose = async (page) => {
      for (const name of ["two", "one"]) {
        await page.locator(".verdicts .item", { hasText: name }).click();
        assert.equal(await page.textContent(".line[aria-current]"), `console.assert(false, "${name}");`);
        assert.deepEqual(await texts(page, ".verdicts [aria-pressed=true] .remark"), [name]);
        assert.ok(await isOnScreen(page, ".line[aria-current]"));
      }
    };
    await visit(browser, report(file), choose, options);
  }
});

test("a step shows where an invariant breaks, and each end says whether its run passes", () => {
  const file = program(`// @claim invariant stock.left >= 0
// @claim finally sold.length === 1
const [stock, sold] = [{ left: 1 }, []];
const buy = (name) => fetch(name).then(() => stock.left && fetch("/pay").then(() => sold.push(stock.left--)));
buy("a"), buy("b");`);
  return visit(browser, report(file), async (page) => {
    assert.match((await texts(page, ".verdicts .remark"))[1], /Then it is false: sold\.length is 2\.$/);
    await page.locator(".verdicts .item").first().click();
    assert.match(await page.textContent(".said"), /^invariant .* is broken here, since it is false: stock\.left is -1/);
    assert.match(await page.textContent(".line[aria-current]"), /@claim invariant/);
    await toEnd(page);
    assert.match(await page.textContent(".passes"), /^This run fails: it breaks invariant .*, and breaks finally/);
    await page.getByRole("button", { name: "Show the passing run" }).click();
    await toEnd(page);
    assert.match(await page.textContent(".passes"), /^This run passes/);
  });
});

test("a run that the reader puts together is judged too", () => {
  const file = program(`// @claim eventually "b first"
let count = 0;
for (const name of "abc") fetch(name).then(() => count++ || console.log(name, "first"));`);
  return visit(browser, report(file), async (page) => {
    for (const [name, verdict] of [
      ["b", /passes/],
      ["c", /fails: it breaks eventually/],
    ]) {
      await page.locator("input[type=range]").press("Home");
      await page.keyboard.press("Shift+ArrowRight");
      await page.locator(".choice", { hasText: `response to /${name}` }).click();
      await toEnd(page);
      assert.match(await page.textContent(".passes"), verdict);
    }
  });
});

test("a report of tests lists them, opens on the first flaky one, and folds the runner's steps", () => {
  const file = project({
    "a.test.js": `const { test } = require("node:test");
const assert = require("node:assert");
const { book } = require("./seats");
test("is sound", () => {});
test("is broken", () => assert.equal(1, 2));
test("sells a seat once", async () => {
  const later = require("node:fs/promises").stat("/tmp").then(book);
  assert.deepEqual(await Promise.all([book(), later]), [true, false]);
});`,
    "seats.js": `const table = require("./table");
exports.book = async () => {
  if (await table.find()) return false;
  await table.save();
  return true;
};`,
    "table.js": `const { setTimeout: roundTrip } = require("node:timers/promises");
const seats = new Set();
exports.find = async () => (await roundTrip(5), seats.has(1));
exports.save = async () => (await roundTrip(5), seats.add(1));`,
    "package.json": "{}",
  });
  const look = async (page) => {
    assert.deepEqual(await texts(page, ".tests .item"), ["passesis sound", "failsis broken", "flakysells a seat once"]);
    assert.deepEqual(await texts(page, ".tests [aria-pressed=true]"), ["flakysells a seat once"]);
    const places = ["table.js:3", "seats.js:3", "table.js:4", "seats.js:4"];
    assert.deepEqual(await texts(page, ".story .quotation .place"), places);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

    const folded = await everyStop(page);
    assert.match(await page.textContent(".passes"), /^The test fails/);
    await page.getByLabel(/Show the steps/).check();
    assert.ok((await everyStop(page)).length > 1.5 * folded.length);
    await page.getByRole("button", { name: /is broken/ }).click();
    assert.equal(await page.textContent(".symptom .place"), "line 5");
  };
  return visit(browser, testReport(dirname(file)), look, PHONE);
});

test("tests that all pass are listed too", () =>
  visit(browser, testReport(program(`require("node:test").test("fine", () => {})`)), async (page) => {
    assert.deepEqual(await texts(page, ".tests .item"), ["passesfine"]);
  }));
