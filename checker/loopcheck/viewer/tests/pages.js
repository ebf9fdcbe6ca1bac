// What the tests of the report share: projects of several files, and ways to read a page.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { loopcheck, program } from "./support.js";

/** Writes these files into a new folder, and gives the path of the first. */
export function project(files) {
  const folder = `${program("")}.d`;
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, Object.keys(files)[0]);
}

/** The URL of the page that `test` writes for this file or folder. */
export function testReport(path) {
  const out = `${program("")}.html`;
  loopcheck("test", path, "--html", out);
  return pathToFileURL(out).href;
}

export function lane(page, title) {
  return page
    .locator(".lane", { has: page.locator(`dt:text-is("${title}")`) })
    .locator(".chip")
    .allTextContents();
}

/** What `explain` says of the run that the page shows. */
export async function explained(page, ...flags) {
  const [, ...words] = (await page.textContent(".command")).split(" ");
  return JSON.parse(loopcheck(...words, "--json", ...flags));
}

/** Goes through the whole run, and gives what the stepper shows at each stop. */
export function everyStop(page) {
  return page.locator("input[type=range]").evaluate((slider) => {
    const all = (within, selector) => [...within.querySelectorAll(selector)];
    return Array.from({ length: Number(slider.max) + 1 }, (_, index) => {
      slider.value = index;
      slider.dispatchEvent(new Event("input"));
      const lanes = all(document, ".group:not(.elsewhere) .lane").map((it) => [
        it.firstChild.textContent,
        all(it, ".chip").map((chip) => chip.textContent),
      ]);
      const said = document.querySelector(".said");
      return {
        kind: said.dataset.kind,
        said: said.textContent,
        file: document.querySelector(".source h3 span").textContent,
        lit: document.querySelector(".line[aria-current]")?.textContent.trim(),
        lanes: Object.fromEntries(lanes.filter(([, chips]) => chips.length > 0)),
      };
    });
  });
}

/** Whether something is what the screen shows at its own place: neither scrolled away nor covered. */
export function isOnScreen(page, selector) {
  return page.locator(selector).evaluate((element) => {
    const { left, top, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 50, top + height / 2));
  });
}
