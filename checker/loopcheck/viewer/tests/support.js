// Runs the real binary, and opens what it makes in Chromium.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { host } from "./static-host.js";

export const root = fileURLToPath(new URL("../../../../", import.meta.url));
export const binary = process.env.LOOPCHECK ?? join(root, "target/debug/loopcheck");
/** The folder of the static playground, if the tests are to run against that. */
export const site = process.env.LOOPCHECK_SITE;
const folder = mkdtempSync(join(tmpdir(), "loopcheck-viewer-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let files = 0;

export function loopcheck(...words) {
  const ran = spawnSync(binary, words, { cwd: root, encoding: "utf8", maxBuffer: 1 << 28, env: { NO_COLOR: "1" } });
  assert.ok([0, 1, 3].includes(ran.status), ran.error ?? ran.stderr);
  return ran.stdout;
}

/** Puts a program into a file, and gives its path. */
export function program(text) {
  const path = join(folder, `program-${++files}.js`);
  writeFileSync(path, text);
  return path;
}

/** The URL of the report that `check` writes with these arguments. */
export function report(...words) {
  const out = join(folder, `report-${++files}.html`);
  loopcheck("check", "--html", out, ...words);
  return pathToFileURL(out).href;
}

/** The playground under test. It takes the flags of `loopcheck serve`. */
export function serve(...flags) {
  const value = (flag) => flags.find((_, index) => flags[index - 1] === flag);
  return site ? host(site, { port: value("--port"), seconds: value("--max-time") }) : serveNatively(...flags);
}

export async function serveNatively(...flags) {
  const words = ["serve", ...(flags.includes("--port") ? [] : ["--port", "0"]), ...flags];
  const server = spawn(binary, words, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  const [greeting] = await once(server.stdout, "data");
  return { url: /http:\S+/.exec(greeting)[0], stop: () => server.kill() && once(server, "exit") };
}

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

/** Opens a page for `use`, and fails if it threw, broke its policy, or asked for anything from elsewhere. */
export async function visit(browser, url, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, reducedMotion: "reduce", ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || faults.push(request.url()));
  try {
    await page.goto(url);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

/** Presses the right arrow until the stepper says this. */
export async function stepTo(page, pattern) {
  for (let presses = 0; !pattern.test(await page.textContent(".said")); presses++) {
    assert.ok(presses < 400, `the stepper never says ${pattern}`);
    await page.keyboard.press("ArrowRight");
  }
}

export function toEnd(page) {
  return page.locator("input[type=range]").press("End");
}
