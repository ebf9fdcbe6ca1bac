// How a run ends. A turn that never does is drawn as its loop, with the tasks that are stuck behind it.

import { classes, html, prose, svg } from "./dom.js";
import { isOfTest } from "./judgement.js";
import { chips } from "./panels.js";
import { placeLink, placeName } from "./places.js";
import { coloured } from "./syntax.js";
import { junctionsOf } from "./run.js";
import { entries, turnNumber } from "./stops.js";

/** @param {Atlas} atlas @param {Id[]} things */
function placesOf(atlas, things) {
  return [...new Set(things)].map((thing) => atlas.tables.things[thing][1]).filter((at) => at !== null);
}

/** @param {Atlas} atlas @param {Run} run */
export function conclusion(atlas, run) {
  const end = junctionsOf(atlas, run.edges)[run.edges.length];
  if (run.missing) return "This page does not carry the run from here on. The command below shows it.";
  if (run.cycleFrom !== null) {
    const fairness =
      run.named && atlas.runs[run.named].cycle_from !== null
        ? ""
        : " That is an outcome only if it leaves nothing waiting for ever.";
    const drift = junctionsOf(atlas, run.edges)[run.cycleFrom] === end ? "" : ", but for values that decide nothing";
    const turn = turnNumber(atlas, run, run.cycleFrom);
    return `The state is as it was before turn ${turn}${drift}, so the run can go round for ever.${fairness}`;
  }
  if (end === null) {
    const isProved = atlas.edges[run.edges[run.edges.length - 1]].stuck?.rule;
    return isProved ? "This turn never ends, so nothing else will run." : "The run was given up in this turn.";
  }
  const { ends, left_waiting: waiting } = atlas.junctions[end];
  if (ends === "exit" && isOfTest(atlas)) return "The test is over.";
  if (ends === "exit") return "The process is ended early, and the run with it.";
  if (ends !== "idle") return "The page is in a turn that never ends, and the other loops have nothing left to do.";
  const left = placesOf(atlas, waiting).map((at) => placeName(atlas, at));
  return classes(
    "No task is left, and the run ends.",
    left.length > 0 && `An async function still waits at ${left.join(", ")}.`,
  );
}

/** @param {boolean} isProved @param {string[]} words */
function ring(isProved, words) {
  const arrows = [0, 120, 240].map((angle) => {
    return svg("path", { d: "M-38.3 -32.1A50 50 0 0 1 35.4 -35.4m-10 0h10l-1.5 -10", transform: `rotate(${angle})` });
  });
  return svg(
    "svg",
    { class: classes("ring", isProved && "turning"), viewBox: "-62 -62 124 124", "aria-hidden": "true" },
    svg("g", {}, arrows),
    words.map((word, index) => svg("text", { y: index * 15 - 3 }, word)),
  );
}

/**
 * A line, with the block that it opens if that is short and none of its lines is shown anyway.
 * @param {Atlas} atlas @param {Place} place @param {Place[]} shown
 */
function passage(atlas, [file, first], shown) {
  const texts = atlas.files[file].lines.filter(([line]) => line >= first && line < first + 6).map(([, text]) => text);
  const indent = texts[0]?.search(/\S/);
  const length = texts.findIndex((text, index) => index > 0 && text.search(/\S/) === indent) + 1;
  const overlaps = shown.some(([other, line]) => other === file && line > first && line < first + length);
  const isBlock = texts[0]?.trimEnd().endsWith("{") && length > 0 && !overlaps;
  return texts
    .slice(0, isBlock ? length : 1)
    .map((text) => text.slice(indent))
    .join("\n");
}

/** @param {Atlas} atlas @param {Stuck} stuck */
function loopLines(atlas, { cycle, repeats }) {
  const places = placesOf(atlas, cycle);
  const lines = places.map((at) => {
    const text = passage(atlas, at, places);
    return html("li", {}, placeLink(atlas, at), html("code", {}, coloured(text)));
  });
  const prints = entries(repeats).map(({ text }) =>
    html("li", {}, html("small", {}, "prints"), html("code", {}, text)),
  );
  return html("ol", { class: "loop-lines" }, lines, prints);
}

/**
 * The run's first turn that does not end, if it has one.
 * @param {Atlas} atlas @param {Run} run
 */
export function drawLoop(atlas, run) {
  const turn = run.edges.findIndex((edge) => atlas.edges[edge].stuck);
  const stuck = turn >= 0 && atlas.edges[run.edges[turn]].stuck;
  if (!stuck) return null;
  const [starved, isProved] = [atlas.tables.lists[stuck.starved], stuck.rule !== null];
  const words = !isProved
    ? ["still", "running"]
    : stuck.rule === "starve-sync"
      ? ["one script,", "for ever"]
      : ["microtasks,", "for ever"];
  const title = `Turn ${turnNumber(atlas, run, turn)} ${isProved ? "never ends" : "was given up"}`;
  return html(
    "section",
    { class: classes("card loop", !isProved && "suspected") },
    html("header", {}, html("h2", {}, title), html("p", {}, stuck.why)),
    html(
      "div",
      { class: "loop-parts" },
      html(
        "div",
        { class: "behind task" },
        html("h3", {}, isProved ? "Stuck behind it" : "Waiting behind it"),
        starved[0].length
          ? chips(atlas, starved)
          : html("p", { class: "quiet" }, "Nothing yet, but nothing could run."),
      ),
      ring(isProved, words),
      html(
        "div",
        { class: "round" },
        html("h3", {}, isProved ? "Each time round" : "Where it was"),
        loopLines(atlas, stuck),
      ),
    ),
    html("footer", {}, prose(stuck.remedy)),
  );
}
