// Nothing that is typed into the playground is lost. `two-browsers` has the keys and the reloads.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { check, editor, hasText, linkOfVersion1, outcomes } from "./playground-support.js";
import { launch, serve, texts, visit } from "./support.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([server.stop(), browser.close()]));

const MINE = "console.log('what I have typed')";
const CASE = "cases/server-push/plain-polling.mjs";

/** Gives `use` a function that opens tabs of one user. */
async function inTabs(use) {
  const [context, faults] = [await browser.newContext(), []];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  try {
    await use(async (url = server.url) => {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    }, context);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

async function drafts(page) {
  const titles = await texts(page, "optgroup[label='Your drafts'] option");
  return titles.map((title) => title.replace(/ \([^()]*\)$/, "")).sort();
}

test("undo and Back take back a case, with the settings, and redo and Forward open it again", () =>
  visit(browser, server.url, async (page) => {
    await page.getByLabel("Jitter").fill("7");
    await editor(page).fill(MINE);
    await page.getByLabel("Gallery").selectOption(CASE);
    const text = await editor(page).inputValue();
    assert.match(await page.textContent(".editor-note"), /What you wrote is kept/);
    const button = (name) => () => page.getByLabel(name).click();
    for (const [back, forth] of [
      [() => page.goBack(), () => page.goForward()],
      [button("Undo"), button("Redo")],
    ]) {
      await back();
      await hasText(page, MINE);
      assert.deepEqual(await outcomes(page), ["what I have typed"]);
      assert.equal(await page.getByLabel("Jitter").inputValue(), "7");
      await forth();
      await hasText(page, text);
      assert.equal(await page.getByLabel("Gallery").inputValue(), CASE);
    }
  }));

test("what is typed just before a link, a damaged link or Back is there on the way back", () =>
  visit(browser, server.url, async (page) => {
    for (const fragment of ["#v=1&code=1", "#v=9", "#nonsense"]) {
      // The address does not catch up by itself.
      await page.evaluate(() => void (globalThis.setTimeout = () => 0));
      await editor(page).fill(`// before ${fragment}`);
      await page.goto(server.url + fragment);
      await editor(page).fill(`// after ${fragment}`);
      await page.goBack();
      assert.equal(await editor(page).inputValue(), `// before ${fragment}`);
      for (const move of ["goForward", "reload"]) {
        await page[move]();
        assert.equal(await editor(page).inputValue(), `// after ${fragment}`, move);
      }
    }
  }));

test("a reload keeps what was typed if the address catches up while the page is on its way", () =>
  visit(browser, linkOfVersion1(server.url, "// before"), async (page) => {
    await outcomes(page);
    await page.route(server.url, (route) => setTimeout(() => route.continue(), 700));
    await editor(page).fill(MINE);
    await page.reload();
    assert.equal(await editor(page).inputValue(), MINE);
  }));

test("a closed tab's program opens again, and one that was pasted over is still a draft", () =>
  inTabs(async (open) => {
    const first = await open();
    await editor(first).fill("// the first of my programs");
    await editor(first).fill("// other");
    await first.keyboard.type(" words");
    await first.close();
    const second = await open();
    await hasText(second, "// other words");
    assert.deepEqual(await drafts(second), ["// other words", "// the first of my programs"]);
    const older = await second.locator("option", { hasText: "the first of my" }).getAttribute("value");
    await second.getByLabel("Gallery").selectOption(older);
    await hasText(second, "// the first of my programs");
  }));

test("two tabs that start from one draft each keep their own", () =>
  inTabs(async (open) => {
    const one = await open();
    await editor(one).fill("// both");
    const [two, idle] = [await open(), await open()];
    for (const [page, key] of [
      [one, "1"],
      [two, "2"],
    ]) {
      await editor(page).press("End");
      await page.keyboard.press(key);
    }
    await idle.waitForFunction(() => Object.values(globalThis.localStorage).some((it) => it.includes("both&")));
    for (const [page, text] of [
      [one, "// both1"],
      [two, "// both2"],
      [idle, "// both"],
    ]) {
      await page.reload();
      await hasText(page, text);
    }
    assert.deepEqual(await drafts(idle), ["// both", "// both1", "// both2"]);
  }));

test("what another version has stored, or what is damaged, is passed over and left alone", () =>
  inTabs(async (open) => {
    const stored = {
      "loopcheck.2.draft.a": "later",
      "loopcheck.1.draft.b": "5#v=2&code=cut",
      "loopcheck.1.draft.c": "",
    };
    const page = await open();
    await page.evaluate((all) => void Object.assign(globalThis.localStorage, all), stored);
    const next = await open();
    assert.equal((await outcomes(next)).length, 2);
    assert.deepEqual(await next.evaluate(() => ({ ...globalThis.localStorage })), stored);
  }));

test("a draft as version 1 of the storage has it opens whole", () =>
  inTabs(async (open) => {
    const link = "#v=2&name=program.js&host=browser&jitter=4&code=console.log%28%22%C3%A9%22%29&sum=2a7a4855";
    const store = (link) =>
      globalThis.localStorage.setItem(`loopcheck.1.draft.${link.slice(-8)}`, `1700000000000${link}`);
    await (await open()).evaluate(store, link);
    assert.deepEqual(await outcomes(await open()), ["é"]);
  }));

test("without storage the address keeps up with typing, and the page warns before it closes", () =>
  inTabs(async (open, context) => {
    await context.addInitScript(() => {
      globalThis.Storage.prototype.setItem = () => {
        throw new DOMException("full", "QuotaExceededError");
      };
    });
    const [page, asked] = [await open(), []];
    page.on("dialog", (dialog) => asked.push(dialog.type()) && dialog.accept());
    await editor(page).fill(MINE);
    await page.keyboard.press(";");
    assert.match(await page.textContent(".editor-note"), /does not store this draft/);
    await page.reload();
    await hasText(page, `${MINE};`);
    assert.deepEqual(asked, ["beforeunload"]);
  }));

test("a server that has stopped leaves no verdict, and the program is checked once it is back", () =>
  inTabs(async (open) => {
    let own = await serve();
    try {
      const page = await open(own.url);
      await outcomes(page);
      await own.stop();
      assert.deepEqual(await check(page, MINE), []);
      assert.match(await page.textContent(".headline"), /^not checked/);
      assert.match(await page.textContent(".refusal"), /server does not answer/);
      await page.keyboard.press(";");
      await assert.rejects(page.reload());
      own = await serve("--port", new URL(own.url).port);
      const again = await open(own.url);
      await hasText(again, `${MINE};`);
      assert.deepEqual(await outcomes(again), ["what I have typed"]);
    } finally {
      await own.stop();
    }
  }));

test("an input method keeps its keys, and its word is undone at once", () =>
  visit(browser, linkOfVersion1(server.url, "  // "), async (page) => {
    const session = await page.context().newCDPSession(page);
    await editor(page).press("End");
    for (const text of ["n", "に", "にほ", "にほん"]) {
      await session.send("Input.imeSetComposition", { text, selectionStart: 0, selectionEnd: 0 });
    }
    await session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Tab", windowsVirtualKeyCode: 229 });
    assert.equal(await page.textContent(".colours"), "  // にほん\n");
    await session.send("Input.insertText", { text: "日本" });
    await page.reload({ waitUntil: "commit" }).then(() => hasText(page, "  // 日本"));

    const again = await page.context().newCDPSession(page);
    await editor(page).press("End");
    for (const text of ["g", "ご"])
      await again.send("Input.imeSetComposition", { text, selectionStart: 0, selectionEnd: 0 });
    await again.send("Input.insertText", { text: "語" });
    await hasText(page, "  // 日本語");
    await page.keyboard.press("Control+z");
    await hasText(page, "  // 日本");
  }));

test("dropped text and a dropped file can be undone, and a file that is no text is not opened", () =>
  visit(browser, linkOfVersion1(server.url, MINE), async (page) => {
    const session = await page.context().newCDPSession(page);
    const { x, y } = await editor(page).boundingBox();
    const data = { items: [{ mimeType: "text/plain", data: "; 1" }], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: x + 300, y: y + 100, data });
    }
    await hasText(page, `${MINE}; 1`);

    const drop = (name, bytes) =>
      page.evaluate(
        ([name, bytes]) => {
          const dataTransfer = new globalThis.DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          return document.body.dispatchEvent(
            new globalThis.DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
          );
        },
        [name, [...bytes]],
      );
    assert.equal(await drop("a.png", [0x89, 0x50]), false);
    await page.getByText("a.png is not opened").waitFor();
    await drop("a.ts", Buffer.from("console.log(2 as number)"));
    await hasText(page, "console.log(2 as number)");
    assert.deepEqual(await outcomes(page), ["2"]);
    for (const text of [`${MINE}; 1`, MINE]) {
      await page.keyboard.press("Control+z");
      await hasText(page, text);
    }
  }));
