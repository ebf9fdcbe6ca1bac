// Measures a keystroke in the playground's editor: from its `keydown` to the end of the frame that shows it.
// The frame's wait for the display is left out.

import { serve } from "./tests/support.js";
import { LAUNCHERS, longProgram, openText, press } from "./tests/two-browsers/support.js";

const PRESSES = 40;

/** Runs in the page. */
function startTiming() {
  const times = (globalThis.times = []);
  let start;
  document.onkeydown = () => (start = performance.now());
  document.oninput = () => {
    const handling = performance.now() - start;
    globalThis.requestAnimationFrame(() => {
      const [frame, { port1, port2 }] = [performance.now(), new MessageChannel()];
      port1.onmessage = () => times.push(handling + performance.now() - frame);
      port2.postMessage(null);
    });
  };
}

const server = await serve();
for (const [engine, launch] of Object.entries(LAUNCHERS)) {
  const browser = await launch();
  const page = await browser.newPage();
  await page.setViewport({ width: 1440, height: 900 });
  for (const lines of [20, 1000]) {
    await openText(page, server.url, longProgram(lines));
    for (const place of ["Home", "End"]) {
      await press(page, `Control+${place}`);
      await page.evaluate(startTiming);
      for (let count = 1; count <= PRESSES; count++) {
        await page.keyboard.press("a");
        await page.waitForFunction((count) => globalThis.times.length >= count, {}, count);
      }
      const times = (await page.evaluate(() => globalThis.times)).sort((a, b) => a - b);
      const [median, worst] = [times[PRESSES / 2], times.at(-1)].map((time) => time.toFixed(1));
      console.log(`${engine}, ${lines} lines, at ${place}: median ${median} ms, worst ${worst} ms`);
    }
  }
  await browser.close();
}
await server.stop();
