// Runs a page in several tabs of a real browser. No protocol is attached to them, so both engines are driven alike.
//
// A conductor page opens each tab without an opener, which gives it a process of its own. The tabs report over HTTP.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";

import { launch } from "../../viewer/tests/support.js";

const FIREFOX_PREFERENCES = {
  "dom.disable_open_during_load": false,
  "dom.popup_maximum": -1,
  "dom.ipc.processCount.webIsolated": 8,
  "dom.min_background_timeout_value": 0,
  "dom.timeout.enable_budget_timer_throttling": false,
  "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
};

const CONDUCTOR = `<script type=module>
for (;;) for (const url of await (await fetch("/next")).json()) open(url, "", "noopener");
</script>`;

/** What a tab is given in front of its page. It reports after `quiet` ms of silence, counted in ticks so that a stall is none. */
const recorder = (quiet) => `<!doctype html><script>{
const lines = [];
window.tab = location.hash.slice(1);
let silence = 0;
window.record = (line) => { lines.push(line); silence = 0 };
const watch = setInterval(async () => {
  if (document.readyState !== "complete" || (silence += 50) < ${quiet}) return;
  clearInterval(watch);
  await fetch("/report/" + tab, { method: "POST", body: JSON.stringify(lines) });
  close();
}, 50);
}</script>`;

async function listen(answer) {
  const server = createServer(async (request, response) => {
    const body = await answer(new URL(request.url, "http://127.0.0.1").pathname, request);
    response.writeHead(body === undefined ? 404 : 200, { "content-type": "text/html; charset=utf-8" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, stop: () => server.close().closeAllConnections() };
}

async function startChromium(url) {
  const browser = await launch();
  await (await browser.newPage()).goto(url, { waitUntil: "commit" });
  return () => browser.close();
}

function startFirefox(url) {
  const profile = mkdtempSync(join(tmpdir(), "loopcheck-firefox-"));
  const lines = Object.entries(FIREFOX_PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const firefox = spawn(process.env.FIREFOX, ["--headless", "--no-remote", "--profile", profile, url], {
    stdio: "ignore",
  });
  return async () => {
    firefox.kill();
    await once(firefox, "exit");
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  };
}

/** Chromium, or the Firefox that the environment's `FIREFOX` names. */
export async function openBrowser() {
  const wanted = [];
  let wake = () => {};
  const conductor = await listen(async (path) => {
    if (path !== "/next") return CONDUCTOR;
    if (wanted.length === 0) await new Promise((resolve) => (wake = resolve));
    return JSON.stringify(wanted.splice(0));
  });
  const quit = await (process.env.FIREFOX ? startFirefox : startChromium)(conductor.url);

  /**
   * What each tab has passed to `record`. Each run has an origin of its own, and so starts with empty storage. No tab gets
   * its page before all have asked for it, and none is closed before all have reported.
   */
  async function run(files, { tabs = 1, quiet = 300 } = {}) {
    const [reports, barriers] = [[], { page: [], report: [] }];
    const meet = (name) =>
      new Promise((resolve) => barriers[name].push(resolve) === tabs && barriers[name].forEach((go) => go()));
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    const site = await listen(async (path, request) => {
      if (path === "/") return meet("page").then(() => recorder(quiet) + files["index.html"]);
      if (!path.startsWith("/report/")) return files[path.slice(1)];
      reports[Number(path.slice("/report/".length))] = JSON.parse(await readAll(request));
      await meet("report");
      setTimeout(finish, 20);
      return "";
    });
    // A browser holds back a request for what it is fetching already, so each has a query of its own.
    wanted.push(...Array.from({ length: tabs }, (_, tab) => `${site.url}?${tab}#${tab}`));
    wake();
    await finished;
    site.stop();
    return reports;
  }

  return { run, close: () => quit().then(conductor.stop) };
}
