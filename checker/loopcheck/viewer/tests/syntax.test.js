// The scanner behind the colours, without a browser.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { firstNesting, scanLine } from "../src/syntax.js";
import { root } from "./support.js";

/** The text of each colour, and what is open at the end. */
function scan(file, text) {
  const found = { comment: "", string: "", number: "", keyword: "", "": "", open: firstNesting(file) };
  for (const line of text.split("\n")) {
    let whole = "";
    found.open = scanLine(line, found.open, (part, colour) => ((found[colour] += part), (whole += part)));
    assert.equal(whole, line);
  }
  return found;
}

test("no case loses a character, or ends inside a comment or a template", () => {
  const files = readdirSync(join(root, "cases"), { recursive: true }).filter((it) => /\.([cm]?[jt]s|html)$/.test(it));
  assert.ok(files.length > 100);
  for (const file of files) {
    assert.equal(scan(file, readFileSync(join(root, "cases", file), "utf8")).open, firstNesting(file), file);
  }
});

test("what only looks like the start of a comment opens none", () => {
  for (const [file, text, comment] of [
    ["a.js", `f("/*", '//', /\\/*/, \`\n/*\`) /* a\n*/`, "/* a*/"],
    ["a.js", "a / b /* c */ / d // e /*\nf", "/* c */// e /*"],
    ["a.js", "`${{ a: `${b /* c\n*/}` }} // d`", "/* c*/"],
    ["a.html", "<p title='<!--'>it's /* a\n<!-- b\n--><script>/* c\n</script> d */", "<!-- b-->/* c"],
  ]) {
    const found = scan(file, text);
    assert.deepEqual([found.comment, found.open], [comment, firstNesting(file)]);
  }
});
