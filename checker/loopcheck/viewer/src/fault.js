// The fault on show: what fails and where, and the race that leads to it, each with its line of source.

import { classes, html, prose } from "./dom.js";
import { placeLink } from "./places.js";
import { namedRun } from "./run.js";
import { printedBy } from "./stops.js";
import { coloured } from "./syntax.js";

const NAMES = ["first", "second"];
const MOST_QUOTED_LINES = 4;

/**
 * The claims and findings that a run shows to fail.
 * @param {CheckReport} report @returns {Fault[]}
 */
export function faultsOf({ claims, findings }) {
  /** @param {Decisive} decisive */
  const race = (decisive) => ({
    decision: decisive === "no race" ? null : decisive,
    isCertain: decisive === "no race",
  });
  const broken = claims.flatMap((it) => {
    if (it.verdict !== "fails" || !it.schedule) return [];
    const own = { source: it, key: it.claim, word: it.refuted ? "refuted" : "fails", title: it.claim, at: null };
    return [{ ...own, message: it.reason && `Then ${it.reason}.`, schedule: it.schedule, ...race(it.decisive) }];
  });
  const found = findings.map((it) => {
    const own = { source: it, key: `${it.kind} ${it.place}`, word: it.kind, title: null, at: it.at };
    return { ...own, message: it.message, schedule: it.schedule, ...race(it.decisive) };
  });
  return [...broken, ...found];
}

/**
 * The parts that the turns of a run have in a race, by their indices.
 * @param {Fault | null} fault @param {Run} run @param {Turn[]} turns @returns {Roles}
 */
export function rolesOf(fault, run, turns) {
  /** @type {Roles} */
  const roles = new Map();
  const [decision, isFailing] = [fault?.decision, run.named === fault?.schedule];
  if (!decision || (!isFailing && run.named !== decision.passing)) return roles;
  /** @param {number | null} number */
  const roleOf = (number) => {
    const index = turns.slice(0, -1).findIndex((turn) => turn.number === number);
    const role = roles.get(index) ?? { name: null, uses: [] };
    if (index >= 0) roles.set(index, role);
    return role;
  };
  const numbers = isFailing ? decision.turns : decision.passing_turns;
  decision.tasks.forEach((_, own) => (roleOf(numbers[own]).name = decision.tasks.length > 1 ? NAMES[own] : "choice"));
  for (const { name, uses } of isFailing ? decision.shared : []) {
    for (const { predicate, turn, at } of uses) roleOf(turn).uses.push({ words: `${name}: ${predicate}`, at });
  }
  return roles;
}

/** @param {Atlas} atlas @param {Place | null} place @param {string} kind */
function quotation(atlas, place, kind = "") {
  const text = place && atlas.files[place[0]].lines.find(([line]) => line === place[1])?.[1];
  const code = html("code", {}, coloured(text?.trim() ?? ""));
  return place && html("div", { class: classes("quotation", kind) }, placeLink(atlas, place), code);
}

/** @param {Atlas} atlas @param {Decision} decision @param {(turn: number) => void} toTurn */
function drawRace(atlas, { title, given, tasks, turns, shared }, toTurn) {
  /** @param {number | null} turn */
  const link = (turn) =>
    turn === null
      ? html("small", {}, "not in the failing run")
      : html("button", { class: "place", click: () => toTurn(turn) }, `see turn ${turn}`);
  const rivals = tasks.map(({ name, at }, own) => {
    const badge = html("span", { class: "badge race" }, tasks.length > 1 ? NAMES[own] : "choice");
    return html("li", {}, html("p", {}, badge, html("span", {}, prose(name)), link(turns[own])), quotation(atlas, at));
  });
  const stories = shared.map(({ title, uses }) => {
    const rows = uses.map(({ words, turn, at, caller }) => {
      const told = html("p", {}, html("span", {}, words), link(turn));
      return html("li", {}, told, html("div", {}, quotation(atlas, at, "racing"), quotation(atlas, caller, "caller")));
    });
    return html("div", { class: "story" }, html("h3", {}, prose(title)), html("ol", {}, rows));
  });
  return html(
    "div",
    { class: "race" },
    html("p", { class: "choice-made" }, prose(title)),
    html("ol", { class: "rivals" }, rivals),
    stories,
    given.length > 0 && html("p", { class: "needs" }, prose(`Also in this run: ${given.join("; ")}.`)),
  );
}

/**
 * What each of two runs prints, from the first line in which they differ.
 * @param {Atlas} atlas @param {string[]} schedules
 */
function outputsOf(atlas, schedules) {
  const outputs = schedules.map((schedule) => {
    return namedRun(atlas, schedule).edges.flatMap((edge) => printedBy(atlas, atlas.edges[edge]).map((it) => it.text));
  });
  const [one, other] = outputs.toSorted((a, b) => b.length - a.length);
  const from = one.findIndex((line, index) => line !== other[index]);
  return outputs.map((lines) => {
    const shown = lines.slice(from, from + MOST_QUOTED_LINES).map((line) => html("span", { class: "printed" }, line));
    const nothing = shown.length === 0 && (from > 0 ? "nothing more" : "nothing");
    return (
      from >= 0 &&
      html(
        "span",
        { class: "output quiet" },
        from > 0 ? "prints …" : "prints",
        shown,
        nothing && html("span", {}, nothing),
      )
    );
  });
}

/**
 * @param {Atlas} atlas @param {Fault} fault @param {string} subject what it is a fault of, unless it is a claim
 * @param {(schedule: string, turn: number | null) => void} show
 */
export function drawFault(atlas, fault, subject, show) {
  const { source, word, title, message, at, schedule, decision, isCertain } = fault;
  const [known, lateness] = "kind" in source ? [source.passing, source.lateness] : [];
  const passing = decision?.passing ?? known;
  const outputs = passing ? outputsOf(atlas, [schedule, passing]) : [];
  /** @param {string | null | undefined} run @param {string} words @param {number | null | undefined} turn */
  const button = (run, words, turn) =>
    run && html("button", { class: "button", "data-run": run, click: () => show(run, turn ?? null) }, words);
  const needs =
    lateness === 0 ? "It needs nothing to be late." : lateness && `It needs something to be ${lateness} ms late.`;
  return html(
    "section",
    { class: "card fault", "aria-label": "The fault" },
    html(
      "header",
      {},
      html("span", { class: "badge bad" }, word),
      html("h2", {}, title ? html("code", {}, title) : subject),
    ),
    html(
      "div",
      { class: "symptom" },
      message && (title ? html("p", {}, prose(message)) : html("pre", { tabindex: 0 }, message)),
      quotation(atlas, at, "failing"),
      isCertain && html("p", {}, "This is no race: every schedule has it."),
    ),
    decision && drawRace(atlas, decision, (turn) => show(schedule, turn)),
    passing &&
      html(
        "footer",
        {},
        button(schedule, "Show the failing run", decision?.turns[0]),
        outputs[0],
        button(passing, "Show the passing run", decision?.turns[0]),
        outputs[1],
        needs && html("span", { class: "quiet" }, needs),
      ),
  );
}
