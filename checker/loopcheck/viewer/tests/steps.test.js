// The stepper shows only states that happened, and says in words what each turn is.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { everyStop, explained, lane, project } from "./pages.js";
import { launch, program, report, stepTo, texts, toEnd, visit } from "./support.js";

const browser = await launch();
after(() => browser.close());

/** A source of whole numbers below a bound. */
function seeded(seed) {
  return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}

/** One statement a line, so that its place tells each task from the others. */
function randomProgram(below, isNode) {
  const body = (depth) => Array.from({ length: depth ? 1 + below(3) : 0 }, () => statement(depth - 1)).join("\n");
  const statement = (depth) => {
    const callback = () => `() => {\n${body(depth)}\n}`;
    const common = [
      () => `queueMicrotask(${callback()});`,
      () => `Promise.resolve().then(${callback()}).finally(() => {});`,
      () => `timer = setTimeout(${callback()}, ${below(3)});`,
      () => `(async () => {\nawait gate;\n${body(depth)}\n})();`,
      () => "clearTimeout(timer);",
      () => "release();",
      () => `console.log(${below(9)});`,
    ];
    const own = isNode
      ? [
          () => `process.nextTick(${callback()});`,
          () => `other = setImmediate(${callback()});`,
          () => "clearImmediate(other);",
        ]
      : [
          () => `fetch("/${below(9)}").then(${callback()});`,
          () => `other = requestAnimationFrame(${callback()});`,
          () => "cancelAnimationFrame(other);",
          () => "postMessage(0);",
        ];
    const all = [...common, ...own];
    return all[below(all.length)]();
  };
  const start = "let timer, other, release; const gate = new Promise((resolve) => (release = resolve));";
  return [isNode ? "// @host node" : "", start, ...Array.from({ length: 6 }, () => statement(1))].join("\n");
}

/** A state of `explain --json`, as the lanes would read. */
function asLanes({ stack, suspended, microtasks, queues, timers, requests, frame_callbacks: frame }) {
  const chip = ({ what, function: name, at, depth }) =>
    (depth ? "↳ " : "") + (what ?? name).replace(/^the |`/g, "") + (at ? `line ${at.split(":").at(-2)}` : "");
  const named = Object.fromEntries(queues.map(({ source, tasks }) => [source, tasks]));
  const lists = Object.entries({ stack, suspended, microtasks, timers, requests, "next frame": frame, ...named });
  const lanes = lists.map(([title, { items, more }]) => [
    title,
    [...items.map(chip), ...(more ? [`${more} more`] : [])],
  ]);
  return Object.fromEntries(lanes.filter(([, chips]) => chips.length > 0));
}

test("on random programs and paths, each step has the queues that explain gives it", async () => {
  const below = seeded(21);
  let compared = 0;
  for (let round = 0; round < 8; round++) {
    const text = randomProgram(below, round % 2 === 1);
    await visit(browser, report("--quirks", "none", "--max-states", "200", program(text)), async (page) => {
      for (let turns = 0; turns < 3; turns++) {
        await page.keyboard.press("Shift+ArrowRight");
        const choices = page.locator(".choice:not(.missing)");
        if ((await choices.count()) > 1) await choices.nth(below(await choices.count())).click();
      }
      const expected = (await explained(page, "--all")).turns.flatMap(({ first_state: first, steps }) => {
        let state = first;
        assert.ok(steps.every((step) => step.state || !step.step));
        const after = steps.map((step) => [step, (state = step.state ?? state)]);
        return [first, ...after.filter(([step]) => !step.routine).map(([, it]) => it)].map(asLanes);
      });
      const stops = (await everyStop(page)).filter(({ kind, said }) => kind !== "end" && !said.startsWith("This turn"));
      // Requests have no order.
      const sorted = (lanes) => ({ ...lanes, requests: lanes.requests?.toSorted() });
      assert.deepEqual(
        stops.map((stop) => sorted(stop.lanes)),
        expected.map(sorted),
        text,
      );
      compared += stops.length;
    });
  }
  assert.ok(compared > 200, String(compared));
});

test("a queue grows with each step that adds to it, and a timer is there until it is cleared", async () => {
  await visit(browser, report(program("for (let i = 0; i < 400; i++) queueMicrotask(() => {})")), async (page) => {
    const queued = (await everyStop(page)).filter((stop) => stop.said.startsWith("Queue"));
    const length = ({ lanes }) =>
      lanes.microtasks.length > 12 ? 12 + parseInt(lanes.microtasks[12]) : lanes.microtasks.length;
    assert.ok(queued.length > 290);
    assert.deepEqual(
      queued.map(length),
      queued.map((_, index) => index + 1),
    );
  });
  await visit(browser, report(program("const id = setTimeout(() => {}, 5);\nclearTimeout(id);")), async (page) => {
    await stepTo(page, /^Set a timer/);
    assert.deepEqual(await lane(page, "timers"), ["5 ms timerline 1"]);
    await stepTo(page, /^Clear a timer/);
    assert.deepEqual(
      [await lane(page, "timers"), await texts(page, ".line[aria-current]")],
      [[], ["clearTimeout(id);"]],
    );
  });
});

test("a branch inside a turn is named by what happens in it", () => {
  const file = program(
    `// @respond /a 200 yes\n// @respond /a 500 no\n// @respond /a error\nfetch("/a").catch(() => {});`,
  );
  return visit(browser, report(file), async (page) => {
    await page.keyboard.press("Shift+ArrowRight");
    const labels = ["status 200", "status 500", "a network error"];
    assert.deepEqual(
      await texts(page, ".choice small"),
      labels.map((it) => `line 4 · ${it}`),
    );
    assert.deepEqual((await texts(page, ".box .detail")).filter(Boolean).sort(), labels.sort());
  });
});

test("the turns of one click are named by their events", () => {
  const file = project({
    "page.html": `<!-- @user click #go --><button id="go"></button>
<script>go.onmousedown = go.onclick = ({ type }) => console.log(type)</script>`,
  });
  return visit(browser, report(file), async (page) => {
    const rows = (await texts(page, ".moment .what")).filter((it) => it.includes("user"));
    assert.deepEqual(rows, ["the user's click #gomousedownmousedown", "more of the user's click #goclickclick"]);
  });
});

test("a line says which worker has printed it", async () => {
  const inBrowser = project({ "main.js": `new Worker("w.js"); new Worker("w.js");`, "w.js": "console.log('hi')" });
  const inNode = program(`// @host node
const { Worker, isMainThread } = require("node:worker_threads");
if (isMainThread) new Worker(__filename), new Worker(__filename); else console.log("hi");`);
  for (const file of [inBrowser, inNode]) {
    await visit(browser, report(file), async (page) => {
      await stepTo(page, /^Worker \d prints hi/);
      await toEnd(page);
      const printers = await page.locator(".console li").evaluateAll((rows) => rows.map((row) => row.dataset.by));
      assert.deepEqual(printers.sort(), ["worker 1", "worker 2"]);
    });
  }
});

test("like tasks are told apart by the turns that asked for them, on a time line", () => {
  const file = program(`const ask = (name) => fetch("/a").then(() => console.log(name));
ask(1), ask(2);
setTimeout(() => (ask(3), setTimeout(() => {}, 30)), 10);`);
  return visit(browser, report(file), async (page) => {
    await page.keyboard.press("Shift+ArrowRight");
    await page.keyboard.press("Shift+ArrowRight");
    const tags = ["no. 1 of turn 1", "no. 2 of turn 1", "of turn 2"].map((it) => `line 1 · ${it}`);
    assert.deepEqual((await texts(page, ".choice:has-text('response') small")).sort(), tags);
    await page.locator(".choice", { hasText: "no. 2" }).click();
    assert.match(await page.textContent(".moment[aria-current] .what"), /no\. 2 of turn 12$/);
    const times = await texts(page, ".moment .time");
    assert.deepEqual([...times.slice(0, 2), times.at(-1)], ["0 ms", "10 ms", "40 ms"]);
  });
});

test("a freeze is in the headline, and the microtasks that it starves are stuck behind it", async () => {
  for (const [text, headline, stuck] of [
    [
      "// @expect blocking-loop\nqueueMicrotask(function late() {});\nfor (;;);",
      "freezes, as expected",
      "callback lateline 2",
    ],
    [
      "// @host node\nqueueMicrotask(function late() {});\n(function again() { process.nextTick(again) })();",
      "failed: freezes",
      "callback lateline 2",
    ],
  ]) {
    await visit(browser, report("--quirks", "none", program(text)), async (page) => {
      assert.deepEqual(await texts(page, ".headline .badge.bad"), [headline]);
      assert.deepEqual(await texts(page, ".behind .chip"), [stuck]);
    });
  }
});

test("the console fills the room that the source leaves", () =>
  visit(browser, report(program("for (let i = 0; i < 30; i++) console.log(i)")), async (page) => {
    await toEnd(page);
    const [list, row, panel] = await Promise.all(
      [".console", ".console li:last-child", ".machine"].map((it) => page.locator(it).boundingBox()),
    );
    assert.ok(list.height > 15 * row.height);
    assert.ok(Math.abs(list.y + list.height - panel.y - panel.height) < 2);
  }));
