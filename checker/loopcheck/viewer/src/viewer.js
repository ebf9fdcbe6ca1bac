// The page's frame, which the report and the playground share.

import { fill, html, icon } from "./dom.js";
import { continued, namedRun } from "./run.js";
import { Stepper } from "./stepper.js";
import { themeButton } from "./theme.js";
import { drawVerdicts } from "./verdicts.js";

/** By exit status. */
const STATUSES = [
  ["ok", "good"],
  ["failed", "bad"],
  ["refused", "bad"],
  ["undecided", "unsure"],
];

export class Viewer {
  /** @param {Node | null} editor */
  constructor(editor) {
    /** @type {Stepper | null} */
    this.stepper = null;
    this.headline = html("div", { class: "headline", role: "status" });
    this.results = html("div", { class: "results" });
    this.main = html("div", { class: "main" });
    this.smallPrint = html("div", { class: "small-print" });

    const brand = html("p", { class: "brand" }, icon("M21 12a9 9 0 1 1-6-8.5M8.5 11.5l3.5 3.5 9-10"), "loopcheck");
    document.body.append(
      html("header", { class: "top" }, brand, this.headline, themeButton()),
      html(
        "main",
        { class: editor ? "with-editor" : "" },
        html("div", { class: "side" }, editor, this.results),
        this.main,
        this.smallPrint,
      ),
    );
    document.addEventListener("keydown", (event) => {
      const isTyping =
        event.target instanceof Element && event.target.closest("textarea, select, dialog, input:not([type=range])");
      if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey && this.stepper?.press(event))
        event.preventDefault();
    });
  }

  /** @param {number} status @param {string} file @param {string} summary */
  announce(status, file, summary) {
    const [word, tone] = STATUSES[status];
    fill(this.headline, html("span", { class: `badge ${tone}` }, word), html("h1", {}, file), html("p", {}, summary));
    document.title = `${file}: ${word} · loopcheck`;
  }

  /** @param {Survey} survey */
  show({ report, atlas }) {
    const stepper = new Stepper(atlas, ({ named }) => {
      for (const item of this.results.querySelectorAll("button")) {
        item.setAttribute("aria-pressed", String(item.dataset.schedule === named));
      }
    });
    const { results, smallPrint } = drawVerdicts(report, (schedule, toFault) => {
      const run = namedRun(atlas, schedule);
      const last = atlas.runs[schedule].edges.length - 1;
      stepper.show(run, (stop) => !toFault || (stop.kind === "finding" && stop.turn === last));
      stepper.element.firstElementChild?.scrollIntoView({ block: "nearest" });
    });
    this.stepper = stepper;
    this.announce(
      report.status,
      report.file,
      report.summary.replace(/\d{4,}/g, (digits) => BigInt(digits).toLocaleString("en")),
    );
    fill(this.results, results);
    fill(this.smallPrint, smallPrint);
    fill(this.main, stepper.element);

    // What went wrong is what a reader came for.
    const faults = [...report.claims.filter((claim) => claim.verdict === "fails"), ...report.findings];
    const first = [...faults, ...report.outcomes].find((it) => it.schedule)?.schedule;
    stepper.show(first ? namedRun(atlas, first) : continued(atlas, []));
  }

  /** @param {string} file @param {Node} explanation */
  refuse(file, explanation) {
    this.stepper = null;
    this.announce(2, file, "");
    fill(this.results);
    fill(this.smallPrint);
    fill(this.main, explanation);
  }
}
