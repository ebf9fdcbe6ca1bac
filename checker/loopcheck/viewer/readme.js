// Takes the README's screenshot again, with the binary in target/debug.

import { join } from "node:path";

import { launch, report, root, visit } from "./tests/support.js";

const browser = await launch();
await visit(browser, report("cases/races/stale-response.js"), async (page) => {
  await page.screenshot({ path: join(root, "docs/viewer.png"), fullPage: true });
});
await browser.close();
