// The tests of a report of `loopcheck test`, file by file. One that has a run to show is a button.

import { html } from "./dom.js";

const TEST_TONES = { passes: "good", skipped: "plain", unknown: "unsure", refused: "bad", flaky: "bad", fails: "bad" };

/** @param {ListedTest} test @param {(survey: number) => void} show */
function testItem({ name, verdict, message, schedule, survey }, show) {
  const parts = [html("span", { class: `badge ${TEST_TONES[verdict]}` }, verdict), html("span", {}, name)];
  if (survey !== null)
    return html("button", { class: "item", "data-survey": String(survey), click: () => show(survey) }, parts);
  return html(
    "div",
    { class: "item" },
    parts,
    message && html("span", { class: "remark" }, message.split("\n")[0]),
    schedule && html("span", { class: "remark" }, "The page lacks its run: ", html("code", {}, schedule)),
  );
}

/** @param {Suite} suite @param {(survey: number) => void} show */
export function drawTests({ files }, show) {
  const rows = files.flatMap(({ file, error, tests }) => [
    html("li", { class: "file" }, html("code", {}, file), error && html("p", { class: "remark bad" }, error)),
    ...tests.map((test) => html("li", {}, testItem(test, show))),
  ]);
  return html("section", { class: "card tests" }, html("header", {}, html("h2", {}, "Tests")), html("ul", {}, rows));
}
