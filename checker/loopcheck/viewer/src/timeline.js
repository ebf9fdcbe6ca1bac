// A run on a time line. Each turn is a row, whose bar goes from the turn that asked for it to its own.

import { classes, counted, html, prose } from "./dom.js";
import { placeName } from "./places.js";
import { junctionsOf } from "./run.js";
import { isForeign, printedBy } from "./stops.js";
import { choiceTag } from "./turns.js";

/** Fewer turns in a row are not worth a fold. */
const FEWEST_FOLDED = 3;

/** @param {number} time */
function milliseconds(time) {
  return `${(Math.round(time * 10) / 10).toLocaleString("en")} ms`;
}

/**
 * From 0 to 100 for each turn. A wait counts by its logarithm, so that one long timeout does not hide all the rest.
 * @param {Turn[]} turns @param {number[][]} rows
 */
function scaleOf(turns, rows) {
  let sum = 0;
  const places = rows.flatMap((row) => {
    const start = sum + (row[0] > 0 ? 1 + Math.log2(1 + turns[row[0]].time - turns[row[0] - 1].time) : 0);
    const span = Math.log2(1 + turns[row[row.length - 1]].time - turns[row[0]].time);
    sum = start + span;
    return row.map((_, index) => start + (span * index) / Math.max(row.length - 1, 1));
  });
  return places.map((place) => (100 * place) / Math.max(sum, 1));
}

/**
 * The turns of each row. Those of packages, and those that only repeat, share one.
 * @param {Atlas} atlas @param {Run} run @param {Roles} roles @param {boolean} showsAll
 */
function rowsOf(atlas, run, roles, showsAll) {
  const edges = run.edges.map((id) => atlas.edges[id]);
  const likeness = edges.map((edge, index) => {
    const isSeen = showsAll || roles.has(index) || edge.findings.length > 0 || printedBy(atlas, edge).length > 0;
    return isSeen ? NaN : isForeign(atlas, edge) ? -1 : edge.task;
  });
  /** @type {number[][]} */
  const rows = [];
  likeness.forEach((own, index) => (own === likeness[index - 1] ? rows.at(-1)?.push(index) : rows.push([index])));
  return rows.flatMap((row) => (row.length < FEWEST_FOLDED ? row.map((index) => [index]) : [row]));
}

/**
 * @param {Atlas} atlas @param {Run} run @param {Turn[]} turns @param {Roles} roles @param {boolean} showsAll
 * @param {(turn: number) => void} choose
 */
export function drawTimeline(atlas, run, turns, roles, showsAll, choose) {
  const [rows, junctions] = [rowsOf(atlas, run, roles, showsAll), junctionsOf(atlas, run.edges)];
  const places = scaleOf(turns, rows);
  return rows.map((row) => {
    const [first, last] = [row[0], row[row.length - 1]];
    const [edge, junction, role] = [atlas.edges[run.edges[first]], junctions[first] ?? 0, roles.get(first)];
    const [task, at] = atlas.tables.things[edge.task];
    const isOneTask = row.every((index) => atlas.edges[run.edges[index]].task === edge.task);
    const choice = row.length === 1 && atlas.junctions[junction].choices.find((it) => it.edge === run.edges[first]);
    const remarks = [
      isOneTask && at && placeName(atlas, at),
      isOneTask && row.length > 1 && `${row.length} times`,
      choice && choiceTag(atlas, junction, choice, turns, first),
    ];
    const [bar, from] = [html("span", { class: "bar" }), places[turns[first].origin?.parent ?? first]];
    Object.assign(bar.style, { left: `${from}%`, width: `${places[last] - from}%` });
    const deeds = [
      ...(role?.uses ?? []).map(({ words }) => html("span", { class: "deed" }, words)),
      ...printedBy(atlas, edge)
        .slice(0, 2)
        .map(({ text }) => html("span", { class: "printed" }, text)),
      ...edge.findings.map(({ kind }) => html("span", { class: "badge bad" }, kind)),
    ];
    return html(
      "button",
      {
        class: classes("moment", role?.name && "decisive", role && "racing", isForeign(atlas, edge) && "foreign"),
        "data-turns": row.join(" "),
        click: () => choose(first),
      },
      html(
        "span",
        { class: classes("time", turns[first].time === turns[first - 1]?.time && "same") },
        milliseconds(turns[first].time),
      ),
      html("span", { class: "index" }, turns[first].number),
      html(
        "span",
        { class: "what" },
        role?.name && html("span", { class: "badge race" }, role.name),
        html("span", {}, prose(isOneTask ? task : `${counted(row.length, "turn")} in which none of your code is seen`)),
        html("small", {}, remarks.filter(Boolean).join(" · ")),
        deeds,
      ),
      html("span", { class: "track" }, bar),
    );
  });
}
