// The report: claims, findings, outcomes and assumptions. Whatever has a schedule is a button that shows its run.

import { classes, counted, html, prose } from "./dom.js";
import { baseName } from "./panels.js";
import { placeLink } from "./places.js";
import { entries } from "./stops.js";

/** @typedef {"good" | "bad" | "unsure"} Tone */
/** @typedef {(schedule: string, source?: Claim | Finding) => void} Show */

const ENDINGS = {
  idle: "",
  exit: "the process exits early",
  never: "tasks go on for ever",
  starved: "starved",
  blocked: "blocked",
};

const GIVERS = {
  chromium: "Chromium",
  firefox: "Firefox",
  "node-20": "Node 20",
  "node-26.15": "Node 26.15",
  "long-turn": "a long turn",
};

/** Two faults may have one schedule. @type {WeakMap<Claim | Finding, Element>} */
export const ROWS = new WeakMap();

/** @param {Only} only */
function onlyBadge(only) {
  return only.length > 0 && html("span", { class: "badge only" }, `only: ${only.map((it) => GIVERS[it]).join(", ")}`);
}

/** @param {Claim} claim @returns {[word: string, tone: Tone, remark: string]} */
function standing({ claim, verdict, refuted, guaranteed, schedule, margin, basis }) {
  if (verdict === "unknown") return [verdict, "unsure", "Not decided within the limits."];
  if (verdict === "vacuous" && claim.startsWith("finally")) {
    return [verdict, "bad", "No run ends idle, so it is never tested. Is an interval left running?"];
  }
  if (verdict === "vacuous") return [verdict, "bad", "No run prints the second label. Is it misspelt?"];
  if (verdict === "fails") {
    const remark = schedule ? "This run breaks it." : "No run does this.";
    return refuted ? ["refuted", "good", `As expected. ${remark}`] : [verdict, "bad", remark];
  }
  if (refuted) return [verdict, "bad", "But @refuted says that it must fail."];
  if (schedule && /^(possible|starves)/.test(claim)) return [verdict, "good", "This run shows it."];
  if (guaranteed === null) return [verdict, "good", "Under the assumptions below."];
  if (basis) return [verdict, "good", `It is ${basis.remark}.`];
  if (!margin?.jitter) return [verdict, "good", "But only while nothing runs late."];
  return [
    verdict,
    "good",
    `It fails once things may run ${margin.jitter} ms late${margin.needs?.length ? `, ${when(margin.needs)}` : ""}.`,
  ];
}

/** @param {string[]} needs */
function when(needs) {
  return needs.length > 0 ? `when ${needs.join(", and ")}` : "needs nothing unusual";
}

/** @param {Claim} claim */
function chain({ basis }) {
  const links = (basis?.chain ?? []).map(({ rule, text }) => html("p", {}, `${text} `, html("code", {}, rule)));
  return links.length > 0 ? [html("li", { class: "why" }, links)] : [];
}

/**
 * @param {string | null} schedule @param {() => void} click @param {(Node | string | false | null)[]} children
 */
function item(schedule, click, ...children) {
  const body = schedule
    ? html("button", { class: "item", "data-schedule": schedule, click }, children)
    : html("div", { class: "item" }, children);
  return html("li", {}, body);
}

/** @param {Survey} survey @param {Show} show */
function verdicts({ report, atlas }, show) {
  /**
   * @param {string} word @param {Tone} tone @param {string} what @param {string} remark
   * @param {{schedule?: string | null, only?: Only, at?: Place | null}} about @param {Claim | Finding} [source]
   */
  const verdict = (word, tone, what, remark, { schedule = null, only = [], at = null } = {}, source) => {
    const [badge, click] = [html("span", { class: `badge ${tone}` }, word), () => show(schedule ?? "", source)];
    const row = item(
      schedule,
      click,
      badge,
      html("code", {}, what),
      onlyBadge(only),
      html("span", { class: "remark" }, source && "claim" in source ? prose(remark) : remark),
    );
    if (source) ROWS.set(source, row);
    // A button cannot hold another.
    row.append(placeLink(atlas, at) ?? "");
    return row;
  };
  const claims = report.claims.flatMap((claim) => {
    const [word, tone, remark] = standing(claim);
    const own = verdict(
      word,
      tone,
      claim.claim,
      classes(remark, claim.reason && `Then ${claim.reason}.`),
      claim,
      claim,
    );
    const other = claim.other
      ? [verdict(word, tone, claim.claim, "And this run prints something else.", { schedule: claim.other })]
      : [];
    return [own, ...other, ...chain(claim)];
  });
  const findings = report.findings.flatMap((finding) => {
    const { kind, proven, expected, message, latency } = finding;
    const slow = latency !== null && `It needs a slow response: there is none with a latency of ${latency - 1} ms.`;
    const word = !proven ? "suspected" : expected ? "expected" : "found";
    const tone = !proven ? "unsure" : expected ? "good" : "bad";
    return [
      verdict(word, tone, kind, message, finding, finding),
      ...(slow ? [html("li", { class: "why" }, slow)] : []),
    ];
  });
  const nearFindings = report.near_findings.flatMap(({ kind, message, at, jitter, schedule }) => {
    const margin =
      jitter === null ? "None unless something runs late" : `None up to ${jitter - 1} ms late; one at ${jitter}`;
    return [
      verdict("note", "unsure", kind, message, { at }),
      html("li", { class: "why" }, html("p", {}, `${margin}, on the schedule `, html("code", {}, schedule), ".")),
    ];
  });
  const missing = report.expectations
    .filter((it) => it.verdict !== "holds")
    .map((it) => {
      const isSure = it.verdict === "fails";
      return verdict(
        "missing",
        isSure ? "bad" : "unsure",
        `@expect ${it.kind}`,
        isSure ? "No run has it." : "None was proved.",
      );
    });
  const waiting = report.left_waiting.map(({ at, schedule }) => {
    return verdict("note", "unsure", "await", "An async function can be left waiting here for ever.", { schedule, at });
  });
  const stated = [report.stated_output]
    .filter((it) => it !== null)
    .map((it) => {
      const tone = it.verdict === "impossible" ? "bad" : it.verdict === "unknown" ? "unsure" : "good";
      return verdict(it.verdict.replaceAll("-", " "), tone, baseName(it.at), "The output that the article states.");
    });
  return [...stated, ...claims, ...findings, ...nearFindings, ...missing, ...waiting];
}

/** @param {Outcome} outcome @param {number} index @param {Show} show */
function outcomeItem({ lines, repeats, ends, schedule, needs, only }, index, show) {
  /** @param {Printed} line */
  const line = ({ text, isGap }) => html("span", { class: isGap ? "quiet" : "printed" }, text || '""');
  const [once, again] = [entries(lines).map(line), entries(repeats).map(line)];
  const body = html(
    "span",
    { class: "output" },
    once,
    again.length > 0 && html("span", { class: "again" }, again, "for ever"),
    once.length + again.length === 0 && html("span", { class: "quiet" }, "prints nothing"),
    ENDINGS[ends] &&
      html("span", { class: `badge ${ends === "starved" || ends === "blocked" ? "bad" : "unsure"}` }, ENDINGS[ends]),
    onlyBadge(only),
    needs && html("span", { class: "needs" }, when(needs)),
  );
  return item(schedule, () => show(schedule), html("span", { class: "index" }, index + 1), body);
}

/** @param {Survey} survey @param {Show} show */
export function drawVerdicts(survey, show) {
  const { report } = survey;
  /** @param {string} kind @param {string} title @param {string} remark @param {Node[]} items */
  const card = (kind, title, remark, items) => {
    const header = html("header", {}, html("h2", {}, title), remark && html("p", {}, remark));
    return items.length > 0 && html("section", { class: `card ${kind}` }, header, html("ul", {}, items));
  };
  /** @param {string} text */
  const sentence = (text) => html("li", {}, prose(text));
  const { count, complete, outcomes, stats } = report;
  const total =
    count === "infinite" ? "infinitely many" : (complete ? "" : "at least ") + BigInt(count).toLocaleString("en");
  const extent = String(outcomes.length) === count && complete ? `all ${total}` : `${outcomes.length} of ${total}`;
  const transitions = stats.transitions === undefined ? "" : `, ${counted(stats.transitions, "transition")}`;
  const explored = counted(stats.states, "state") + transitions;
  return {
    results: [
      card("verdicts", "Verdicts", "", verdicts(survey, show)),
      card("notes", "Not decided", "", report.undecided.map(sentence)),
      card("notes", "Every outcome has this form", "", report.pattern ? [sentence(report.pattern)] : []),
      card(
        "outcomes",
        "Outcomes",
        extent === "all 1" ? "the only one" : extent,
        outcomes.map((it, index) => outcomeItem(count === "1" ? { ...it, needs: null } : it, index, show)),
      ),
    ],
    smallPrint: [
      card("notes", "Assumptions", "", report.assumptions.map(sentence)),
      html(
        "p",
        { class: "quiet extent" },
        `${complete ? "Every schedule was explored" : "Explored in part"}: ${explored}.`,
      ),
    ],
  };
}
