// The page that `check --html` writes, opened from a file.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { explained, lane } from "./pages.js";
import { launch, loopcheck, program, report, stepTo, texts, toEnd, visit } from "./support.js";

const RACE = "cases/races/stale-response.js";
const browser = await launch();
after(() => browser.close());

test("a flaky test's page gives the command that explains its run", () => {
  const file = program(`require("node:test").test("lucky", () => require("node:assert").ok(Math.random() < 0.9));`);
  loopcheck("test", file, "--html", `${file}.html`);
  return visit(browser, pathToFileURL(`${file}.html`).href, async (page) => {
    assert.match(await page.textContent(".tests"), /flaky/);
    assert.match(await page.textContent(".command"), /program-\d+\.js --schedule 1\//);
    assert.match(JSON.stringify(await explained(page)), /AssertionError/);
  });
});

test("a race opens on its counterexample, and the keyboard takes another branch", () =>
  visit(browser, report(RACE), async (page) => {
    assert.deepEqual(await texts(page, ".verdicts .badge"), ["refuted"]);
    assert.deepEqual(await texts(page, ".outcomes .printed"), ["showing /search/cats", "showing /search/cat"]);
    assert.equal(await page.locator(".picture .box").count(), 13);
    await toEnd(page);
    assert.deepEqual(await texts(page, ".console li"), ["showing /search/cat"]);

    await page.keyboard.press("Shift+ArrowLeft");
    await page.keyboard.press("Shift+ArrowLeft");
    assert.match(await page.textContent(".said"), /^Next is the body of \/search\/cats/);
    assert.deepEqual(await texts(page, ".console li"), []);
    await page.keyboard.press("b");
    await toEnd(page);
    assert.deepEqual(await texts(page, ".console li"), ["showing /search/cats"]);
  }));

test("a race names its decisive choice, and shows the passing run", () =>
  visit(browser, report(RACE), async (page) => {
    assert.match(
      await page.textContent(".fault"),
      /the body of \/search\/cat arrived after the body of \/search\/cats\..*They share shownthe first/,
    );
    assert.deepEqual(await texts(page, ".needs"), [
      "needs nothing unusual",
      "when the body of /search/cats comes before the body of /search/cat",
    ]);
    assert.deepEqual(await texts(page, ".fault footer .printed"), ["showing /search/cat", "showing /search/cats"]);
    await page.getByRole("button", { name: "Show the passing run" }).click();
    await toEnd(page);
    assert.deepEqual(await texts(page, ".console li"), ["showing /search/cats"]);
  }));

test("a claim that holds has its margin, or its chain of rules", () => {
  const file = program(`// @claim always "fast" before "slow"
// @claim always "job" before "fast"
setTimeout(() => console.log("slow"), 100);
setTimeout(() => console.log("fast"), 4);
queueMicrotask(() => console.log("job"));`);
  return visit(browser, report(file), async (page) => {
    const [margin, basis] = await texts(page, ".verdicts .remark");
    assert.match(margin, /^It fails once things may run 96 ms late/);
    assert.equal(basis, "It is guaranteed by the standard.");
    assert.deepEqual(await texts(page, ".why code"), ["checkpoint-drain", "loop-turn"]);
  });
});

test("a step lights its line, fills its lanes, and links to its rule", () => {
  const file = program(`setTimeout(() => {}, 5);
requestAnimationFrame(function draw() {});
queueMicrotask(function soon() {});
async function load() {
  await fetch("/a");
}
load();
console.log("end");`);
  return visit(browser, report(file), async (page) => {
    await stepTo(page, /^Set a timer/);
    assert.deepEqual([await lane(page, "timers"), await lane(page, "microtasks")], [["5 ms timerline 1"], []]);
    await stepTo(page, /^Print end/);
    assert.deepEqual(await texts(page, ".line[aria-current]"), ['console.log("end");']);
    assert.deepEqual(await lane(page, "suspended"), ["loadline 5"]);
    assert.deepEqual(await lane(page, "microtasks"), ["callback soonline 3"]);
    assert.deepEqual(await lane(page, "requests"), ["response to /aline 5"]);
    assert.deepEqual(await lane(page, "next frame"), ["drawline 2"]);
    await stepTo(page, /timer is due/);
    assert.deepEqual([await lane(page, "timers"), await lane(page, "timer")], [[], ["5 ms timerline 1"]]);

    await page.locator(".narration .rule").first().press("Enter");
    const rule = JSON.parse(loopcheck("rules", "--json", await page.textContent("dialog p code"))).rules[0];
    assert.equal(await page.getAttribute("dialog a", "href"), rule.link);
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
  });
});

test("any path, through states that rejoin, is a run that explain replays", async () => {
  const browsers = `// @respond /b 200 1
// @respond /b error
const log = console.log;
fetch("/a").then((it) => it.text()).then(() => setTimeout(() => log("a"), 9));
fetch("/b").then((it) => it.text()).then(() => log("b"), () => log("no b")).then(() => fetch("/c")).then(() => log("c"));
setTimeout(() => setTimeout(() => log("t"), 1), 2);`;
  const nodes = `// @host node
const { promises: fs } = require("fs");
for (const name of "ab") fs.stat("/tmp").then(() => setTimeout(() => fs.stat("/tmp").then(() => console.log(name))));`;
  const chance = `for (const name of "ab") setTimeout(() => console.log(name), Math.random() * 100);
const start = Date.now();
fetch("/a").then(() => console.log(Date.now() - start > 1000));`;
  const engines = `setTimeout(() => { queueMicrotask(() => console.log("m")); throw 1; });
fetch("/a").then(() => console.log("a"));`;
  let seed = 1;
  for (const file of [browsers, nodes, chance, engines].map(program)) {
    await visit(browser, report(file), async (page) => {
      const outputs = new Set();
      for (let walks = 0; walks < 6; walks++) {
        await page.locator("input[type=range]").press("Home");
        for (let count; (count = await page.locator(".choice").count()) > 0;) {
          seed = (seed * 48271) % 2147483647;
          await page.keyboard.press(String(1 + (seed % count)));
          await page.keyboard.press("Shift+ArrowRight");
        }
        const lines = await texts(page, ".console li");
        assert.deepEqual((await explained(page)).lines, lines);
        outputs.add(String(lines));
      }
      assert.ok(outputs.size > 1);
    });
  }
});

test("what only some engines give is marked, and its run is a branch of the first turn", () => {
  const text = `// @claim always "capture" before "plain"
const target = new EventTarget();
target.addEventListener("x", () => console.log("plain"));
target.addEventListener("x", () => console.log("capture"), true);
target.dispatchEvent(new Event("x"));`;
  return visit(browser, report(program(text)), async (page) => {
    assert.deepEqual(await texts(page, ".verdicts .only"), ["only: Chromium"]);
    assert.deepEqual(await texts(page, ".outcomes li:last-child .only"), ["only: Chromium"]);
    assert.equal(await page.locator(".outcomes .only").count(), 1);
    assert.match(await page.textContent(".choice[aria-pressed=true]"), /in Chromium/);
    await toEnd(page);
    assert.deepEqual(await texts(page, ".console li"), ["plain", "capture"]);
  });
});

test("a finding says how slow a response it needs, and its run shows its times and draws", () => {
  const text = `const [start, isUnlucky] = [Date.now(), Math.random() > 0.9];
fetch("/a").then(() => console.assert(!isUnlucky || Date.now() - start < 1000));`;
  return visit(browser, report(program(text)), async (page) => {
    assert.match(
      await page.textContent(".verdicts"),
      /needs a slow response: there is none with a latency of 9\d\d ms/,
    );
    assert.match(await page.textContent(".card:has(.picture) header p"), /^Other readings of the clock/);
    await page.locator("input[type=range]").press("Home");
    await stepTo(page, /^This turn reads the clock at 0 ms, and draws 0\.9/);
    await stepTo(page, /^This turn reads the clock at 1\d{3}/);
  });
});

test("a finding that needs more lateness is a note, with a schedule that explain replays", () => {
  const file = program("let ready; setTimeout(() => console.assert(ready), 9); setTimeout(() => (ready = true))");
  return visit(browser, report(file), async (page) => {
    assert.deepEqual(await texts(page, ".verdicts .badge"), ["note"]);
    assert.match(await page.textContent(".why"), /^None up to 8 ms late; one at 9/);
    const run = loopcheck("explain", "--json", file, "--schedule", await page.textContent(".why code"));
    assert.equal(JSON.parse(run).turns[1].findings[0].kind, "assertion");
  });
});

test("a box of the picture takes its turn, even off the current run", () =>
  visit(browser, report(RACE), async (page) => {
    await page.locator(".box.prints:not(.on-run)").click();
    assert.match(await page.textContent(".box.current title"), /showing \/search\/cats$/);
    assert.deepEqual((await explained(page)).lines, ["showing /search/cats"]);
  }));

test("a starvation is drawn as its loop, with the tasks behind it", () =>
  visit(browser, report("cases/starvation/endless-promises.js"), async (page) => {
    assert.equal(await page.textContent(".loop h2"), "Turn 1 never ends");
    assert.deepEqual(await texts(page, ".behind .chip"), ["0 ms timerline 4"]);
    assert.match(await page.textContent(".loop-lines"), /then\(again\)/);
    await page.getByRole("button", { name: /microtask-starvation/ }).click();
    assert.deepEqual(await texts(page, ".narration .rule"), ["starve-microtask"]);
  }));

test("tasks that go on for ever close a cycle, even while a value counts up", async () => {
  for (const text of [
    "setInterval(() => console.log('tick'), 9)",
    "let n = 0; setInterval(() => console.log(n++), 9)",
  ]) {
    await visit(browser, report(program(text)), async (page) => {
      await toEnd(page);
      assert.match(await page.textContent(".said"), /can go round for ever/);
      assert.equal(await page.locator(".wire.back").count(), 1);
      assert.equal((await explained(page)).ends, "never");
    });
  }
});

test("Node has its own queues", () =>
  visit(
    browser,
    report("--host", "node", program("setImmediate(() => {});\nprocess.nextTick(() => {});\nconsole.log(1)")),
    async (page) => {
      await stepTo(page, /^Print/);
      assert.deepEqual(
        [await lane(page, "immediate"), await lane(page, "nextTick")],
        [["an immediateline 1"], ["a tickline 2"]],
      );
    },
  ));

test("a worker and the server have their own lanes and sources", async () => {
  const other = basename(program("setTimeout(() => {}, 7);\nexport default { fetch: () => new Response() };"));
  const programs = [
    [`new Worker("${other}", { type: "module" })`, "worker 1"],
    [`// @server ./${other}`, "the server"],
  ];
  for (const [text, loop] of programs) {
    await visit(browser, report(program(text)), async (page) => {
      await stepTo(page, /^Set a timer for 7 ms/);
      assert.equal(await page.textContent(".source h3 span"), other);
      assert.equal(await page.textContent(".running h3"), `The loop of ${loop}`);
      assert.deepEqual(await lane(page, "timers"), [`7 ms timer${other}:1`]);
      assert.deepEqual(await texts(page, ".elsewhere dt"), ["the page"]);
    });
  }
});

test("a branch that the page does not carry says so, and gives the command for it", () => {
  const file = program("for (let id = 0; id < 19; id++) fetch(`/${id}`).then(() => console.log(id))");
  return visit(browser, report("--max-states", "300", file), async (page) => {
    for (let turns = 0; !/does not carry/.test(await page.textContent(".said")); turns++) {
      assert.ok(turns < 20);
      await page.locator(".choice").last().click();
      if ((await page.locator(".choice.missing[aria-pressed=true]").count()) === 0)
        await page.keyboard.press("Shift+ArrowRight");
    }
    const [printed, { lines }] = [await texts(page, ".console li"), await explained(page)];
    const wanted = /\/(\d+)/.exec(await page.textContent(".choice[aria-pressed=true]"))[1];
    assert.deepEqual(lines.slice(0, printed.length + 1), [...printed, wanted]);
  });
});

test("100,000 microtasks and 1,000 turns are folded", async () => {
  const chain = "let left = 1e5; (function next() { left-- ? queueMicrotask(next) : console.log('done') })()";
  const turns = "let left = 1e3; (function next() { left-- ? setTimeout(next) : console.log('done') })()";
  for (const [text, position] of [
    [chain, "After 1 turn"],
    [turns, "After 1,001 turns"],
  ]) {
    await visit(browser, report(program(text)), async (page) => {
      assert.ok(Number(await page.getAttribute("input[type=range]", "max")) < 1000);
      await toEnd(page);
      assert.deepEqual([await page.textContent(".position"), await texts(page, ".console li")], [position, ["done"]]);
    });
  }
});

test("a program's text and output stay text", () => {
  const markup = "</script><!--<img src=x onerror=console.log(1)>{script}";
  const file = program(`// @claim never '${markup}'\nconsole.log('${markup}'); console.assert(false, '${markup}')`);
  return visit(browser, report(file), async (page) => {
    await toEnd(page);
    for (const part of [".console", ".code", ".verdicts", ".outcomes", ".picture"]) {
      assert.ok((await page.textContent(part)).includes(markup), part);
    }
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("it fits a narrow screen, follows the colour scheme, and is reached by Tab", () =>
  visit(
    browser,
    report("cases/starvation/endless-promises.js"),
    async (page) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
      const background = () =>
        page.evaluate(() => document.defaultView.getComputedStyle(document.body).backgroundColor);
      assert.equal(await background(), "rgb(16, 17, 22)");
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      assert.equal(await background(), "rgb(244, 244, 247)");
    },
    { viewport: { width: 380, height: 700 }, colorScheme: "dark" },
  ));
