// The page that `loopcheck serve` gives.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { launch, serve, visit } from "./support.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([server.stop(), browser.close()]));

/** Waits for the check that is under way, and gives its outcomes. */
async function outcomes(page) {
  await page.locator(".main[aria-busy=false]").waitFor();
  const printed = (outputs) =>
    outputs.map((it) => [...it.querySelectorAll(".printed")].map((line) => line.textContent).join(""));
  return page.locator(".outcomes .output").evaluateAll(printed);
}

async function check(page, text) {
  await page.getByLabel("Program").fill(text);
  await page.keyboard.press("Control+Enter");
  return outcomes(page);
}

test("the settings change the outcomes, and the link keeps them with the program", async () => {
  const text = "setTimeout(() => console.log('a'), 9);\nsetTimeout(() => console.log('b')); // ü & #+%";
  let link;
  await visit(browser, server.url, async (page) => {
    assert.equal((await outcomes(page)).length, 2);
    assert.deepEqual(await check(page, text), ["ba"]);
    await page.getByLabel("Strict").check();
    assert.deepEqual(await outcomes(page), ["ba", "ab"]);
    link = page.url();
  });
  assert.match(link, /#v=1&/);
  await visit(browser, link, async (page) => {
    assert.deepEqual(await outcomes(page), ["ba", "ab"]);
    assert.equal(await page.getByLabel("Program").inputValue(), text);
    await page.getByLabel("Host").selectOption("node");
    assert.deepEqual(await check(page, "process.nextTick(() => console.log('tick'))"), ["tick"]);
  });
});

test("the quirks are all by default, and a link keeps each other choice", async () => {
  const text = `const target = new EventTarget();
target.addEventListener("x", () => console.log("a"));
target.addEventListener("x", () => console.log("b"), true);
target.dispatchEvent(new Event("x"));`;
  const link = `${server.url}#v=1&name=program.js&host=browser&jitter=4&code=${encodeURIComponent(text)}`;
  const expected = { "": ["ba", "ab"], none: ["ba"], chromium: ["ab"], firefox: ["ba"], "node-20": ["ba"] };
  await visit(browser, link, async (page) => {
    assert.deepEqual(await outcomes(page), expected[""]);
    for (const quirks of Object.keys(expected).slice(1)) {
      await page.getByLabel("Quirks").selectOption(quirks);
      assert.deepEqual(await outcomes(page), expected[quirks]);
      await page.reload();
      assert.deepEqual(await outcomes(page), expected[quirks]);
      assert.equal(await page.getByLabel("Quirks").inputValue(), quirks);
    }
  });
});

test("the gallery opens a case, with the files that it needs", () =>
  visit(browser, server.url, async (page) => {
    await page.getByLabel("Gallery").selectOption("cases/server-push/plain-polling.mjs");
    await outcomes(page);
    assert.match(await page.textContent(".headline"), /^okcases\/server-push\/plain-polling/);
    assert.equal(await page.locator("option[value*='/_']").count(), 0);
  }));

test("a refusal leads to its place, and keys in the editor are the editor's", () =>
  visit(browser, server.url, async (page) => {
    await check(page, "let a;\nlet b = ;");
    assert.match(await page.textContent(".refusal h2"), /^Syntax error/);
    await page.locator(".refusal button").click();
    await page.keyboard.type("1");
    assert.equal(await page.getByLabel("Program").inputValue(), "let a;\nlet b = 1;");
    await check(page, "console.log(1)");
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent(".said"), "Next is the script");
  }));

test("a new check replaces one that runs away", () =>
  visit(browser, server.url, async (page) => {
    await page.getByLabel("Program").fill("for (let i = 0; i >= 0; ) i++");
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("Control+Enter");
    assert.deepEqual(await check(page, "console.log('alive')"), ["alive"]);
  }));

test("a link of a later version, or a damaged one, is refused by name", async () => {
  for (const [fragment, message] of [
    ["#v=2&code=1", /version 2/],
    ["#v=1&host=deno&code=1", /damaged/],
  ]) {
    await visit(browser, server.url + fragment, async (page) =>
      assert.match(await page.textContent(".refusal"), message),
    );
  }
});
