// The entry of an article, which can also be read without it.

import { fill } from "../dom.js";
import { colouredLines } from "../syntax.js";
import { themeButton } from "../theme.js";

document.querySelector(".top")?.append(themeButton());
for (const code of document.querySelectorAll(".example code")) {
  const lines = (code.textContent ?? "").trimEnd().split("\n");
  const coloured = colouredLines(
    code.className.replace("language-", "program."),
    lines.map((line, index) => [index + 1, line]),
  );
  fill(code, ...coloured.map((line) => [...line, "\n"]));
}
