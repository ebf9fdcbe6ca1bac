// What the playground's tests do on its page.

import assert from "node:assert/strict";

export function editor(page) {
  return page.getByLabel("Program", { exact: true });
}

/** Waits for the check that is under way, and gives its outcomes. */
export async function outcomes(page) {
  await page.locator(".main[aria-busy=false]").waitFor();
  const printed = (outputs) =>
    outputs.map((it) => [...it.querySelectorAll(".printed")].map((line) => line.textContent).join(""));
  return page.locator(".outcomes .output").evaluateAll(printed);
}

export async function check(page, text) {
  await editor(page).fill(text);
  await page.keyboard.press("Control+Enter");
  return outcomes(page);
}

/** Waits until the editor has this text. */
export async function hasText(page, text) {
  const isThere = (text) => document.querySelector("textarea")?.value === text;
  await page.waitForFunction(isThere, text, { timeout: 10_000 }).catch(() => {});
  assert.equal(await editor(page).inputValue(), text);
}

export function linkOfVersion1(url, text, settings = "name=program.js&host=browser&jitter=4") {
  return `${url}#v=1&${settings}&code=${encodeURIComponent(text)}`;
}
