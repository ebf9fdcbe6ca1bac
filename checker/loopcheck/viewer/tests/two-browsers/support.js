// Chromium and Firefox behind one interface. Playwright drives only its own build of Firefox, so this is Puppeteer.

import puppeteer from "puppeteer-core";

export const LAUNCHERS = {
  Chromium: () =>
    puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--no-sandbox"] }),
  Firefox: () =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      extraPrefsFirefox: { "network.dns.disabled": true },
    }),
};

/** Presses each chord, such as `Control+z`. */
export async function press({ keyboard }, ...chords) {
  for (const keys of chords.map((chord) => chord.split("+"))) {
    for (const key of keys) await keyboard.down(key);
    for (const key of keys.reverse()) await keyboard.up(key);
  }
}

export function settled(page) {
  return page.waitForSelector(".main[aria-busy=false]");
}

/** Opens a link that holds this text, and puts the caret at its end. */
export async function openText(page, url, text) {
  await page.goto(`${url}#v=1&code=${encodeURIComponent(text)}`);
  await page.waitForFunction((text) => document.querySelector("textarea")?.value === text, {}, text);
  await settled(page);
  await page.focus("textarea");
  await press(page, "Control+End");
}

export function longProgram(lines) {
  const line = (_, index) => `function f${index}(a) { return a === "line ${index}" ? ${index} : null; } // é`;
  return Array.from({ length: lines }, line).join("\n");
}
