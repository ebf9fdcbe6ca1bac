// The editor's keys and long links, which depend on the browser.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { serve } from "../support.js";
import { LAUNCHERS, longProgram, openText, press, settled } from "./support.js";

/** Runs in the page: the text, with `|` for the caret or `«»` around the selection. */
function marked() {
  const { value, selectionStart: start, selectionEnd: end } = document.querySelector("textarea");
  return value.slice(0, start) + (start === end ? "|" : `«${value.slice(start, end)}»`) + value.slice(end);
}

/** Runs in the page. */
function isLineInView(line) {
  const [row, box] = [`.colours > :nth-child(${line})`, ".sheet"].map((it) =>
    document.querySelector(it).getBoundingClientRect(),
  );
  return row.top >= Math.max(box.top, 0) && row.bottom <= Math.min(box.bottom, globalThis.innerHeight);
}

for (const [engine, launch] of Object.entries(LAUNCHERS)) {
  describe(engine, () => {
    let browser, server, page;
    const faults = [];
    before(async () => {
      [browser, server] = await Promise.all([launch(), serve()]);
      page = await browser.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      await page.setViewport({ width: 1400, height: 900 });
    });
    after(async () => {
      await Promise.all([server.stop(), browser.close()]);
      assert.deepEqual(faults, []);
    });
    const open = (text) => openText(page, server.url, text);
    const text = () => page.$eval("textarea", (it) => it.value);
    const shows = async (expected) => assert.equal(await page.evaluate(marked), expected);
    const focused = () => page.evaluate(() => document.activeElement.localName);
    const reload = () => page.reload().then(() => settled(page));
    const waitForText = (text) =>
      page.waitForFunction((text) => document.querySelector("textarea").value === text, {}, text);

    test("Enter keeps the indent, and brackets open and close a level", async () => {
      await open("  a;");
      await page.keyboard.type("\nif (b) {\nc;\n}\n");
      await shows("  a;\n  if (b) {\n    c;\n  }\n  |");
      await open("\tf([]");
      await press(page, "ArrowLeft", "Enter");
      await shows("\tf([\n\t\t|\n\t]");
    });

    test("Tab and Shift+Tab indent, and never replace what is selected", async () => {
      await open("a\n\n b\nc");
      await press(page, "Tab");
      await shows("a\n\n b\nc |");
      await press(page, "Home", "Shift+ArrowUp", "Shift+ArrowUp", "Shift+ArrowUp", "Tab");
      await shows("«  a\n\n   b\n»c ");
      await press(page, "Shift+Tab", "Shift+Tab", "Shift+Tab");
      await shows("«a\n\nb\n»c ");
      await press(page, "Control+Home", "Shift+ArrowRight", "Tab", "End", "Shift+Tab", "x");
      await shows("ax|\n\nb\nc ");
    });

    test("Esc and then Tab leaves, either way, and only once", async () => {
      await open("esc");
      await press(page, "Escape", "Tab");
      assert.equal(await focused(), "select");
      await press(page, "Shift+Tab", "Tab");
      await shows("esc |");
      await press(page, "Escape", "x", "Tab");
      await shows("esc x |");
      await press(page, "Escape", "Shift+Tab");
      assert.equal(await focused(), "button");
    });

    test("undo takes back a run of typing, of erasing, an indent or a paste, and redo brings it again", async () => {
      await open("start");
      await page.keyboard.type(" one two\nthree");
      await press(page, "Backspace", "Backspace", "Control+Home", "x", "y", "Control+a", "Tab");
      await press(page, "Control+c", "Control+End", "Control+v");
      const block = "  xystart one two\n  thr";
      const steps = [`${block}|`, "«xystart one two\nthr»", "|start one two\nthr", "start one two\nthree|"];
      for (const expected of [...steps, "start one two|", "start|"]) {
        await press(page, "Control+z");
        await shows(expected);
      }
      await press(page, "Control+Shift+Z", "Control+y");
      await shows("start one two\nthree|");
      await press(page, "4", "Control+y");
      await shows("start one two\nthree4|");
    });

    test("a key in the gallery opens a case, and undo and Back both bring back what was typed", async () => {
      for (const goBack of [() => press(page, "Control+z"), () => page.evaluate(() => globalThis.history.back())]) {
        await open("// mine");
        await page.keyboard.type(", typed");
        await press(page, "Escape", "Shift+Tab", "Shift+Tab", "s");
        assert.notEqual(await text(), "// mine, typed");
        await goBack();
        await waitForText("// mine, typed");
      }
    });

    test("a reload straight after typing keeps it, also while a setting is invalid", async () => {
      await open("// before");
      await page.keyboard.type("!");
      await reload();
      await page.focus("textarea");
      await press(page, "Control+End");
      await shows("// before!|");
      await page.focus("input[type=number]");
      await press(page, "Control+a", "Backspace");
      await page.focus("textarea");
      await page.keyboard.type(" and after");
      await reload();
      assert.equal(await text(), "// before! and after");
      assert.match(await page.$eval(".refusal", (it) => it.textContent), /must be a whole number/);
    });

    test("the caret stays in view, and a syntax error's link scrolls to it", async () => {
      await open(`${longProgram(150)}\n"😀😀"; let b = ;\n${longProgram(150).replaceAll("function f", "function g")}`);
      await press(page, "Enter", "Enter", "Enter");
      assert.ok(await page.evaluate(isLineInView, 304));
      assert.ok(!(await page.evaluate(isLineInView, 151)));
      await page.click(".refusal button");
      assert.ok(await page.evaluate(isLineInView, 151));
      assert.match(await page.evaluate(marked), /let b = \|;/);
      const [area, mirror] = await page.$$eval("textarea, .colours", (all) => all.map((it) => it.scrollHeight));
      assert.equal(area, mirror);
    });

    test("the link of a long program opens whole in another tab, and is refused if it is cut", async () => {
      const long = `${longProgram(3500)}\nconsole.log("end")`;
      await open(long);
      await press(page, ";", "Control+Enter");
      const link = await page.evaluate(() => globalThis.location.href);
      assert.ok(link.length > 350_000, link.length);
      const other = await browser.newPage();
      await other.goto(link);
      await settled(other);
      assert.ok((await other.$eval("textarea", (it) => it.value)) === `${long};`);
      assert.equal(await other.$eval(".outcomes .printed", (it) => it.textContent), "end");
      await other.goto(link.slice(0, 65_536));
      await other.waitForSelector(".refusal");
      assert.match(await other.$eval(".refusal", (it) => it.textContent), /cut short/);
      await other.close();
    });

    test("a text that is too long for an address outlasts a reload, and its address is not taken for it", async () => {
      await page.bringToFront();
      await open(`// ${"é ".repeat(40_000)}\n`);
      await press(page, "Control+a", "Control+c", "Control+End", "Control+v", "Control+v", "Control+v", "x");
      const typed = await text();
      await reload();
      assert.deepEqual([typed.length, (await text()).length], [320_017, 320_017]);
      assert.match(await page.$eval(".refusal", (it) => it.textContent), /at most 256 KiB/);
      assert.match(await page.evaluate(() => globalThis.location.hash), /^#v=2&.*&jitter=4$/);
    });
  });
}
