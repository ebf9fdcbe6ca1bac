// What only the static playground has. LOOPCHECK_SITE names its folder.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { check, editor, hasText, outcomes } from "../playground-support.js";
import { binary, launch, root, serve, serveNatively, site, texts, visit } from "../support.js";

assert.ok(site, "LOOPCHECK_SITE must name the folder that .ci/site has built");
const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([server.stop(), browser.close()]));

/** So long that no verdict depends on speed. */
const AMPLE_SECONDS = "300";
const assets = readdirSync(site).find((name) => name.startsWith("assets-"));

function caseText(path) {
  return readFileSync(join(root, path), "utf8");
}

/** All that an answer says of a program. */
function verdictsOf({ report, ...refusal }) {
  if (!report) return refusal;
  const { status, complete, count, undecided, assumptions } = report;
  return {
    ...{ status, complete, count, undecided, assumptions },
    outcomes: report.outcomes.map(({ lines, repeats, ends, only }) => ({ lines, repeats, ends, only })),
    claims: report.claims.map(({ claim, verdict, only }) => ({ claim, verdict, only })),
    findings: report.findings.map(({ kind, proven, message, at }) => ({ kind, proven, message, at })),
  };
}

/** Checks each `[name, text]` in the page's worker and with the binary. */
async function compare(programsOf) {
  const patient = await serve("--max-time", AMPLE_SECONDS);
  await visit(browser, patient.url, async (page) => {
    const differences = { here: {}, native: {} };
    for (const [name, text] of await programsOf(page)) {
      const order = JSON.stringify({ name, text, jitter: 4 });
      const job = promisify(execFile)(binary, ["playground-job", "--max-time", AMPLE_SECONDS], { maxBuffer: 1 << 28 });
      job.child.stdin.end(order);
      const ask = async ([address, order]) =>
        JSON.stringify(await (await import(address)).sendOrder(order, new AbortController().signal));
      const answers = [await page.evaluate(ask, [`${patient.url}${assets}/server.js`, order]), (await job).stdout];
      const [here, native] = answers.map((it) => verdictsOf(JSON.parse(it)));
      assert.ok("status" in native, `${name}: ${JSON.stringify(native)}`);
      if (JSON.stringify(here) !== JSON.stringify(native))
        [differences.here[name], differences.native[name]] = [here, native];
    }
    assert.deepEqual(differences.here, differences.native);
  }).finally(patient.stop);
}

test("each case of the gallery has the binary's verdicts", () =>
  compare(async (page) => {
    const cases = JSON.parse(await page.textContent("#data"));
    assert.ok(cases.length > 200);
    return cases;
  }));

test("powers, numbers beyond 32 bits, and the depth of plain calls, are as in the binary", () =>
  compare(() =>
    [
      "Array.from({ length: 61 }, (_, n) => [10 ** (n / 2 - 15), 1.1 ** n, n ** 0.3, (-n) ** 7]).join()",
      "[0, -0, -2, NaN, Infinity].flatMap((a) => [0, -1, 0.5, 1075, NaN, -Infinity].map((b) => a ** b))",
      "new Uint8Array(4).set([1], 2 ** 32)",
      "new Uint8Array(4).set({ length: 2 ** 32 + 1 })",
      "new Uint8Array(new ArrayBuffer(8), 2 ** 32)",
      "new Uint8Array(new ArrayBuffer(8), 0, 2 ** 32 + 1)",
      "new DataView(new ArrayBuffer(8)).getInt8(2 ** 32)",
      "new Uint8Array({ length: 2 ** 32 + 1 }).length",
      "[1, 2].indexOf(2, 2 ** 32)",
      "'ab'.repeat(2 ** 32 + 1).length",
      "'ab'.padEnd(2 ** 32 + 3).length",
      "'abc'.slice(2 ** 32) + 'abc'.at(2 ** 32) + 'abc'.indexOf('a', 2 ** 32)",
      "Object.assign([], { length: 2 ** 32 - 1 }).push(1)",
      "(function down(n) { return n && 1 + down(n - 1) })(1500)",
      "(function down() { down() })()",
    ].map((code, index) => [`${index}.js`, `try { console.log(${code}) } catch (error) { console.log(error.name) }`]),
  ));

test("a program that overflows the browser's stack gets no verdict, and the next is checked", () =>
  visit(browser, server.url, async (page) => {
    const nested = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
    for (const deep of ["(function down() { [0].forEach(down) })()", nested]) {
      assert.deepEqual(await check(page, `try { ${deep} } catch { console.log("caught") }`), []);
      assert.match(await page.textContent(".headline"), /^not checked/);
      assert.match(await page.textContent(".refusal"), /too deeply for this browser's stack/);
      assert.deepEqual(await check(page, "console.log('alive')"), ["alive"]);
    }
  }));

test("a search ends undecided at the limits on time and on memory", async () => {
  const racing = (work) => `let order = "";
    for (let i = 0; i < 40; i++) fetch("/" + i).then(() => { order += i; ${work} if (order.length > 69) console.log(order) })`;
  for (const [seconds, text, limit] of [
    ["0.5", racing(""), /--max-time/],
    ["0.5", `for (let i = 1; i < 1e15; ) { ${"i += i % 7 ? 1 : 2; ".repeat(60)} }`, /--max-time/],
    [AMPLE_SECONDS, racing("globalThis.held = new Uint8Array(1 << 22).fill(i);"), /--max-memory/],
  ]) {
    const own = await serve("--max-time", seconds);
    await visit(browser, own.url, async (page) => {
      page.setDefaultTimeout(1000 * AMPLE_SECONDS);
      await check(page, text);
      assert.match(await page.textContent(".headline"), /^undecided/);
      assert.match(await page.textContent(".results"), limit);
      assert.doesNotMatch(await page.textContent(".results"), /loopcheck serve/);
    }).finally(own.stop);
  }
});

test("Stop and a new check each end the worker", () =>
  visit(browser, server.url, async (page) => {
    await outcomes(page);
    for (const act of [() => page.getByRole("button", { name: "Stop" }).click(), () => check(page, "0")]) {
      await editor(page).fill("for (let i = 0; i < 40; i++) fetch('/' + i).then(() => (name += i))");
      const [worker] = await Promise.all([page.waitForEvent("worker"), page.keyboard.press("Control+Enter")]);
      await Promise.all([new Promise((resolve) => worker.once("close", resolve)), act()]);
      assert.doesNotMatch(await page.textContent(".headline"), /^undecided/);
    }
  }));

test("a link that is made under `serve` opens here, and the reverse", async () => {
  const [native, text] = [await serveNatively(), "setImmediate(console.log, 'é'); setTimeout(console.log, 0, '&')"];
  for (const [from, to] of [
    [native, server],
    [server, native],
  ]) {
    await visit(browser, from.url, async (page) => {
      await page.getByLabel("Host").selectOption("node");
      const expected = await check(page, text);
      assert.deepEqual(expected.toSorted(), ["&é", "é&"]);
      await visit(browser, to.url + new URL(page.url()).hash, async (other) => {
        assert.deepEqual(await outcomes(other), expected);
        await hasText(other, text);
      });
    }).catch((error) => native.stop().then(() => Promise.reject(error)));
  }
  await native.stop();
});

for (const [label, source, heading, path] of [
  ["Rules", "semantics", "A turn is one task and then its microtasks", "cases/rules/loop-turn.js"],
  ["Folklore", "folklore", "A frame runs only the callbacks", "cases/folklore/a-frame-runs-what-it-had.js"],
]) {
  test(`${label}: each example opens its case in the editor, and each link leads somewhere`, () =>
    visit(browser, server.url, async (page) => {
      await page.getByRole("link", { name: label }).click();
      await page.locator(".example .keyword").first().waitFor();
      const blocks = caseText(`docs/${source}.md`).match(/^```(m?js|html)$/gm);
      const links = await page.locator(".example > a").evaluateAll((all) => all.map((it) => it.hash.slice(1)));
      assert.equal(links.length, blocks.length);
      for (const [index, shown] of (await texts(page, ".example code")).entries()) {
        const { name, code } = Object.fromEntries(new URLSearchParams(links[index]));
        assert.equal(code, caseText(name));
        assert.ok(code.includes(shown.trim().split("\n").at(-1).replace(/.*_/, "")), name);
      }

      const addresses = await page.locator("a[href]").evaluateAll((all) => all.map((it) => it.href));
      for (const address of addresses.filter((it) => it.startsWith(server.url))) {
        const [file, anchor] = address.slice(server.url.length).split("#");
        if (file) assert.ok(readFileSync(join(site, file), "utf8").includes(anchor ? ` id="${anchor}"` : ""), address);
      }

      await page.locator(`h3:has-text("${heading}") ~ .example > a`).first().click();
      await hasText(page, caseText(path));
      assert.notDeepEqual(await outcomes(page), []);
      assert.match(await page.textContent(".headline"), /^ok/);
      await page.goBack();
      await page.setViewportSize({ width: 360, height: 700 });
      await page.locator("article").waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }));
}
