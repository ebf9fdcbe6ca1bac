// The test sleeps for "long enough" instead of waiting for the save. It passes unless the disk is slow.
// @host node
// @expect assertion
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

function autosave(file, text) {
  writeFile(file, text);
}

test("a draft is saved", async () => {
  await writeFile("/tmp/draft.txt", "Dear");
  autosave("/tmp/draft.txt", "Dear Ada");
  await sleep(50);
  assert.equal(await readFile("/tmp/draft.txt", "utf8"), "Dear Ada");
});
