// The page's frame, which the report and the playground share.

import { fill, html, icon, reveal } from "./dom.js";
import { drawFault, faultsOf } from "./fault.js";
import { linkedPlace } from "./places.js";
import { continued, namedRun } from "./run.js";
import { Stepper } from "./stepper.js";
import { drawTests } from "./tests.js";
import { themeButton } from "./theme.js";
import { drawVerdicts, ROWS } from "./verdicts.js";

/** By exit status. */
const STATUSES = [
  ["ok", "good"],
  ["failed", "bad"],
  ["refused", "bad"],
  ["undecided", "unsure"],
];

/**
 * A program may be meant to freeze, and so pass. Its headline still says so.
 * @param {CheckReport} report
 */
function freezing({ findings, outcomes, count }) {
  const frozen = outcomes.filter(({ ends }) => ends === "starved" || ends === "blocked");
  const isFound = findings.some(({ kind, proven }) => proven && /starvation|blocking/.test(kind));
  return frozen.length > 0 && String(frozen.length) === count ? "freezes" : isFound ? "can freeze" : null;
}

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
    document.addEventListener("click", ({ target }) => {
      const place = linkedPlace(target);
      if (place) this.stepper?.showPlace(place);
    });
    document.addEventListener("keydown", (event) => {
      const isTyping =
        event.target instanceof Element &&
        event.target.closest("textarea, select, dialog, input:not([type=range], .unfold input)");
      if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey && this.stepper?.press(event))
        event.preventDefault();
    });
  }

  /** @param {number} status @param {string} file @param {string} summary @param {string | null} warning */
  announce(status, file, summary, warning = null) {
    const [plain, usual] = STATUSES[status];
    const [word, tone] = warning
      ? [status === 0 ? `${warning}, as expected` : `${plain}: ${warning}`, "bad"]
      : [plain, usual];
    fill(this.headline, html("span", { class: `badge ${tone}` }, word), html("h1", {}, file), html("p", {}, summary));
    document.title = `${file}: ${word} · loopcheck`;
  }

  /** @param {Survey} survey */
  show(survey) {
    const { report } = survey;
    const summary = report.summary.replace(/\d{4,}/g, (digits) => BigInt(digits).toLocaleString("en"));
    this.announce(report.status, report.file, summary, freezing(report));
    this.present(survey, false);
  }

  /** @param {Suite} suite */
  showTests(suite) {
    /** @param {number} index */
    const open = (index) => {
      for (const item of list.querySelectorAll("button")) {
        item.setAttribute("aria-pressed", String(item.dataset.survey === String(index)));
      }
      this.present(suite.surveys[index], true);
    };
    const list = drawTests(suite, (index) => {
      open(index);
      this.main.querySelector(".symptom")?.scrollIntoView({ block: "nearest" });
    });
    this.announce(suite.status, suite.files.length === 1 ? suite.files[0].file : "Tests", suite.summary);
    fill(this.results, list);
    if (suite.surveys.length > 0) open(0);
    else fill(this.main, html("p", { class: "card quiet nothing" }, "No run was found that fails a test."));
    reveal(list.lastElementChild ?? list, list.querySelector("[aria-pressed=true]"));
  }

  /** @param {Survey} survey @param {boolean} isTest the list of the tests stands for its verdicts */
  present(survey, isTest) {
    const [{ report, atlas }, faults, card] = [survey, faultsOf(survey.report), html("div", { class: "slot" })];
    const stepper = new Stepper(atlas, ({ named }) => {
      const chosen = stepper.fault && ROWS.get(stepper.fault.source);
      for (const item of document.querySelectorAll(
        ".verdicts .item[data-schedule], .outcomes .item, .fault [data-run]",
      )) {
        const isRun = (item.getAttribute("data-schedule") ?? item.getAttribute("data-run")) === named;
        const isAnother = chosen && item.closest(".verdicts") && !chosen.contains(item);
        item.setAttribute("aria-pressed", String(isRun && !isAnother));
      }
    });
    /** @param {string} schedule @param {number | null} turn */
    const showTurn = (schedule, turn) => {
      stepper.show(namedRun(atlas, schedule));
      stepper.goToTurn(turn ?? 1);
    };
    /** @param {Fault | null} fault */
    const choose = (fault) => {
      stepper.fault = fault;
      /** @type {typeof showTurn} */
      const show = (schedule, turn) => {
        showTurn(schedule, turn);
        stepper.bringIntoView();
      };
      fill(card, fault && drawFault(atlas, fault, isTest ? report.summary : "", show));
    };
    const { results, smallPrint } = drawVerdicts(survey, (schedule, source) => {
      const fault = faults.find((it) => it.source === source) ?? null;
      choose(fault);
      stepper.show(namedRun(atlas, schedule));
      if (fault) stepper.goToFault();
      // The card quotes the lines of a race. Without one, the stepper has more to say.
      if (fault?.decision) card.querySelector(".symptom")?.scrollIntoView({ block: "center" });
      else if (fault) stepper.bringIntoView();
      else stepper.element.firstElementChild?.scrollIntoView({ block: "nearest" });
    });
    this.stepper = stepper;
    if (!isTest) fill(this.results, results);
    fill(this.smallPrint, smallPrint);
    fill(this.main, html("div", { class: "stage" }, card, stepper.element));

    // What went wrong is what a reader came for.
    const first = (faults[0] ?? report.outcomes[0])?.schedule;
    choose(faults[0] ?? null);
    if (first) showTurn(first, faults[0]?.decision?.turns[0] ?? null);
    else stepper.show(continued(atlas, []));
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
