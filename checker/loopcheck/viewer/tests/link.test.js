// Links, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { BLANK_DRAFT, fromFragment, toFragment } from "../src/link.js";

const DRAFT = {
  name: "a b.ts",
  text: "f(a % 2); // é € 😀 &sum=12345678 #+\n",
  host: "node",
  jitter: "",
  quirks: "node-26.15",
  latency: "-1",
  faults: "2",
};

test("a link keeps a draft whose settings are invalid, also with other escapes or a full stop after it", () => {
  const link = toFragment(DRAFT);
  for (const copy of [link, `${link}).`, link.replaceAll("+", "%20").replaceAll("%28", "(")]) {
    assert.deepEqual(fromFragment(copy), { draft: DRAFT });
  }
});

test("a link is refused wherever it is cut, and if a lost character changes what it holds", () => {
  const link = toFragment(DRAFT);
  for (let at = 1; at < link.length; at++) {
    assert.match(fromFragment(link.slice(0, at)).fault, at < 2 ? /damaged/ : /cut short/, link.slice(0, at));
    const { draft, fault } = fromFragment(link.slice(0, at) + link.slice(at + 1));
    if (!fault) assert.deepEqual(draft, DRAFT);
  }
});

test("a link of version 1 is known to be cut before its code and inside a character, and nowhere else", () => {
  const start = "#v=1&name=program.js&host=browser&jitter=4&code=";
  assert.match(fromFragment(start.slice(0, -6)).fault, /cut short/);
  let [link, text] = [start, ""];
  for (const character of "a%é€😀;") {
    const escaped = encodeURIComponent(character);
    for (let at = 1; at < escaped.length; at++) assert.match(fromFragment(link + escaped.slice(0, at)).fault, /cut/);
    [link, text] = [link + escaped, text + character];
    assert.deepEqual(fromFragment(link), { draft: { ...BLANK_DRAFT, text }, mayBeCut: true });
  }
});
