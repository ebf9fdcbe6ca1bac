// The page that `loopcheck serve` gives, or with LOOPCHECK_SITE the static playground's.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { check, editor, linkOfVersion1, outcomes } from "./playground-support.js";
import { launch, serve, site, texts, visit } from "./support.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([server.stop(), browser.close()]));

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
  assert.match(link, /#v=2&/);
  await visit(browser, link, async (page) => {
    assert.deepEqual(await outcomes(page), ["ba", "ab"]);
    assert.equal(await editor(page).inputValue(), text);
    await page.getByLabel("Host").selectOption("node");
    assert.deepEqual(await check(page, "process.nextTick(() => console.log('tick'))"), ["tick"]);
  });
});

test("the quirks are all by default, and a link keeps each other choice", async () => {
  const text = `const target = new EventTarget();
target.addEventListener("x", () => console.log("a"));
target.addEventListener("x", () => console.log("b"), true);
target.dispatchEvent(new Event("x"));`;
  const link = linkOfVersion1(server.url, text);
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
    assert.equal(await editor(page).inputValue(), "let a;\nlet b = 1;");
    await check(page, "console.log(1)");
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent(".said"), "Next is the script");
  }));

test("a new check replaces one that runs away", () =>
  visit(browser, server.url, async (page) => {
    await editor(page).fill("for (let i = 0; i >= 0; ) i++");
    for (const key of Array(4).fill([";", "Control+Enter"]).flat()) await page.keyboard.press(key);
    assert.deepEqual(await check(page, "console.log('alive')"), ["alive"]);
  }));

test("Stop ends a check and leaves no verdict, and the program can be checked again", () =>
  visit(browser, server.url, async (page) => {
    const stop = page.getByRole("button", { name: "Stop" });
    await outcomes(page);
    assert.ok(await stop.isDisabled());
    await editor(page).fill("for (let i = 0; i < 40; i++) fetch('/' + i).then(() => (name += i))");
    for (const start of ["Control+Enter", "Enter"]) {
      await page.keyboard.press(start);
      await stop.click();
      assert.deepEqual(await outcomes(page), []);
      assert.match(await page.textContent(".headline"), /^not checked/);
      assert.match(await page.textContent(".refusal"), /^You stopped the check/);
    }
    assert.deepEqual(await check(page, "console.log('alive')"), ["alive"]);
  }));

test("a link of a later version, or a damaged one, is refused by name", async () => {
  for (const [fragment, message] of [
    ["#v=3&code=1", /version 3/],
    ["#v=1&host=deno&code=1", /damaged/],
  ]) {
    await visit(browser, server.url + fragment, async (page) =>
      assert.match(await page.textContent(".refusal"), message),
    );
  }
});

test("a link that is cut short is not checked, also after a reload or an undo, until the user asks", () =>
  visit(browser, server.url, async (page) => {
    await check(page, "console.log(1);\nconsole.log(2);");
    const link = page.url();
    for (const cut of [
      link.slice(0, link.indexOf("%0A")),
      linkOfVersion1(server.url, "console.log(1)//é").slice(0, -2),
    ]) {
      await page.goto(cut);
      const leaveAndUndo = async () => {
        await page.getByLabel("Gallery").selectOption("");
        await page.getByLabel("Undo").click();
      };
      for (const act of [() => {}, () => page.reload(), leaveAndUndo]) {
        await act();
        assert.deepEqual(await outcomes(page), []);
        assert.match(await page.textContent(".refusal"), /cut short/);
        assert.match(await page.textContent(".headline"), /^not checked/);
      }
      await page.getByRole("button", { name: "Check", exact: true }).click();
      assert.deepEqual(await outcomes(page), ["1"]);
    }
  }));

test("a link of version 1 opens whole, and says that a cut would not show", () =>
  visit(
    browser,
    linkOfVersion1(server.url, "let a: 1 = 1\r\nconsole.log(a % 2)", "name=a.ts&host=node&jitter=strict"),
    async (page) => {
      assert.deepEqual(await outcomes(page), ["1"]);
      assert.equal(await page.getByLabel("Host").inputValue(), "node");
      assert.ok(await page.getByLabel("Strict").isChecked());
      await page.reload();
      assert.match(await page.textContent(".editor-note"), /cannot show whether it was cut short/);
    },
  ));

test("JavaScript over a page is checked as JavaScript, or refused if the user has named it a page", () =>
  visit(browser, server.url, async (page) => {
    const name = page.getByLabel("File");
    await page.getByLabel("Gallery").selectOption("cases/rules/script-defer.html");
    assert.deepEqual(await check(page, "console.log('<b>')"), ["<b>"]);
    await page.keyboard.press("Control+z");
    assert.equal(await name.inputValue(), "cases/rules/script-defer.html");
    await check(page, "console.log(1 +");
    assert.match(await page.textContent(".refusal"), /^Syntax error/);
    assert.deepEqual(await check(page, "<!-- a -->\n<script>console.log(2)</script>"), ["2"]);
    assert.equal(await name.inputValue(), "program.html");
    await name.fill("mine.html");
    await check(page, "console.log(3)");
    assert.match(await page.textContent(".refusal"), /takes this for text/);
  }));

test("the controls show what the program's directives decide", () =>
  visit(browser, server.url, async (page) => {
    const host = page.getByLabel("Host");
    const state = async () => [await host.inputValue(), await host.isDisabled()];
    await check(page, "// @host node\n// @quirks none\n// @latency 50\nprocess.nextTick(() => {})");
    assert.deepEqual(await state(), ["node", true]);
    assert.equal(await page.getByLabel("Quirks").locator("option:checked").textContent(), "None, by @quirks");
    assert.equal(await page.getByLabel("Latency").getAttribute("placeholder"), "50, by @latency");
    await check(page, "// @host node\n(");
    assert.deepEqual(await state(), ["node", true]);
    await editor(page).fill("0");
    assert.deepEqual(await state(), ["browser", false]);
    assert.deepEqual(await check(page, "`\n// @host node\n`; console.log(typeof document)"), ["object"]);
    assert.deepEqual(await state(), ["browser", false]);
  }));

test("a verdict looks current only while it is of the present text and settings", () =>
  visit(browser, linkOfVersion1(server.url, "console.log(1)"), async (page) => {
    const stands = async (word) => {
      assert.equal(await page.textContent(".headline .badge"), word);
      assert.equal(await page.title(), `program.js: ${word} · loopcheck`);
      const filter = (element) => globalThis.getComputedStyle(element).filter;
      for (const part of await page.locator(".results > *, .main > *, .small-print > *").all()) {
        assert.equal(await part.evaluate(filter), ["edited", "checking"].includes(word) ? "grayscale(1)" : "none");
      }
    };
    await outcomes(page);
    await stands("ok");
    await editor(page).press("x");
    await stands("edited");
    await page.keyboard.press("Control+z");
    await stands("ok");
    await page.getByLabel("Jitter").press("1");
    await stands("edited");

    // An answer that comes after a further edit is out of date at once.
    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    await page.route(site ? "**/worker.js" : "**/check", hold, { times: 1 });
    await page.keyboard.press("Enter");
    await stands("checking");
    await editor(page).fill("console.assert(false)");
    await (await held).continue();
    assert.deepEqual(await outcomes(page), ["1"]);
    await stands("edited");

    await page.getByLabel("Latency").press("e");
    await page.keyboard.press("Enter");
    await stands("not checked");
    assert.match(await page.textContent(".refusal"), /^Latency must be a whole number/);
    await page.keyboard.press("Backspace");
    await stands("edited");
  }));

test("latency and faults are settings, which a link keeps", () =>
  visit(browser, server.url, async (page) => {
    const text =
      "fetch('/a').then(() => console.log('a'), () => console.log('lost')); setTimeout(console.log, 500, 'b')";
    await page.getByLabel("Latency").fill("50");
    assert.deepEqual(await check(page, text), ["ab"]);
    await page.getByLabel("Faults").fill("1");
    await page.keyboard.press("Enter");
    const link = page.url();
    await visit(browser, link, async (page) => assert.deepEqual(await outcomes(page), ["ab", "lostb"]));
  }));

test("messages name the controls, and what a program prints stays as it is", () =>
  visit(browser, server.url, async (page) => {
    const said = async (text) => {
      await check(page, text);
      const all = (await texts(page, ".results, .small-print, .refusal h2")).join(" ");
      assert.doesNotMatch(all, /--(host|jitter|strict|quirks|latency|faults)/);
      return all;
    };
    assert.match(await said("setTimeout(() => {})"), /\(Jitter; Strict drops the bound\)/);
    assert.match(await said("process.exit()"), /set Host to Node/);
    assert.match(await said("import 'node:fs'"), /set Host to Node/);
    const slow = "let ok; fetch('/a').then(() => (ok = 1)); setTimeout(() => console.assert(ok), 1000)";
    assert.match(await said(slow), /needs a slow response/);
    await page.getByLabel("Jitter").fill("0");
    const chain = "const { port1, port2 } = new MessageChannel(); (port1.onmessage = () => port2.postMessage(0))()";
    assert.match(await said(`${chain}; setTimeout(() => {}, 9)`), /Raise Jitter above 0/);
    assert.deepEqual(await check(page, "console.log('run --strict')"), ["run --strict"]);
  }));

test("a limit that has no control is named with its command", async () => {
  const hasty = await serve("--max-time", "0.2");
  await visit(browser, hasty.url, async (page) => {
    await check(page, "for (let i = 1; i < 1e15; ) i += i % 7 ? 1 : 2");
    assert.match(
      await page.textContent(".results"),
      /loopcheck serve --max-time|For other limits, run loopcheck check/,
    );
  }).finally(hasty.stop);
});

test("comments and templates over several lines are coloured, in the editor and in the stepper", () =>
  visit(browser, server.url, async (page) => {
    const text = "/* if\nlet 'a\n*/ let a = `\n/* ${1}\n`, b = /[/*]/; // */\nconst c = 2;";
    await check(page, text);
    for (const part of [".colours", ".source"]) {
      assert.deepEqual(await texts(page, `${part} .comment`), ["/* if", "let 'a", "*/", "// */"]);
      assert.deepEqual(await texts(page, `${part} .keyword`), ["let", "const"]);
    }
    await editor(page).press("Control+Home");
    await page.keyboard.press("Delete");
    assert.deepEqual(await texts(page, ".colours .keyword"), ["if", "let", "let", "const"]);

    // A row far below is coloured by what was opened far above.
    await editor(page).fill(`/*\n${"let a;\n".repeat(1500)}*/ const b = 1;`);
    await page.locator('.colours [data-line="1502"]').waitFor();
    assert.deepEqual(await texts(page, ".colours .keyword"), ["const"]);
    assert.ok((await page.locator(".colours [data-line]").count()) < 200);
  }));

test("the theme is remembered", () =>
  visit(browser, server.url, async (page) => {
    const scheme = () => page.evaluate(() => globalThis.getComputedStyle(document.body).colorScheme);
    for (const expected of ["dark", "light"]) {
      await page.getByLabel("Switch between light and dark").click();
      await page.reload();
      assert.equal(await scheme(), expected);
    }
  }));
