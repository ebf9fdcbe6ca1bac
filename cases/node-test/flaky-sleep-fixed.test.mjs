// The save hands back its promise, and the test waits for that. It passes on every schedule.
// @host node
// @claim terminates
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { test } from "node:test";

function autosave(file, text) {
  return writeFile(file, text);
}

test("a draft is saved", async () => {
  await writeFile("/tmp/draft.txt", "Dear");
  await autosave("/tmp/draft.txt", "Dear Ada");
  assert.equal(await readFile("/tmp/draft.txt", "utf8"), "Dear Ada");
});
