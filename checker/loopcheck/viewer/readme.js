// Makes the README's terminal report and its screenshot again, from the binary in target/debug.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { launch, loopcheck, report, root, visit } from "./tests/support.js";

const RACE = "cases/races/stale-response.js";

const [readme, shown] = [join(root, "README.md"), loopcheck("check", RACE).split("\nAssumptions")[0]];
const block = new RegExp(`(?<=\`\`\`text\n)\\S+ ${RACE}[^]*?(?=\`\`\`)`);
const text = readFileSync(readme, "utf8");
if (!block.test(text)) throw new Error(`README.md shows no report of ${RACE}`);
writeFileSync(
  readme,
  text.replace(block, () => shown),
);

const browser = await launch();
await visit(browser, report(RACE), async (page) => {
  await page.screenshot({ path: join(root, "docs/viewer.png"), fullPage: true });
});
await browser.close();
