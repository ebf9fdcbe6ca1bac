// What the stepper shows at a stop: the source, the loop's lanes, and the console.

import { classes, counted, fill, html, reveal, prose } from "./dom.js";
import { placeLink } from "./places.js";
import { junctionsOf } from "./run.js";
import { NOTHING } from "./stops.js";
import { colouredLines } from "./syntax.js";

const MOST_CONSOLE_ENTRIES = 200;

/** @param {string} path */
export function baseName(path) {
  return path.replace(/.*[\\/]/, "");
}

/**
 * A list's things. Those that `before` does not account for are marked as new.
 * @param {Atlas} atlas @param {List} list @param {List} before
 */
export function chips(atlas, [things, more], before = [things, more]) {
  const old = [...before[0]];
  const shown = things.map((id) => {
    const [words, at, depth] = atlas.tables.things[id];
    const isNew = !old.includes(id) || !old.splice(old.indexOf(id), 1);
    const name = (depth ? "↳ " : "") + words.replace(/^the /, "");
    return html("li", { class: classes("chip", isNew && "new") }, prose(name), placeLink(atlas, at));
  });
  return html(
    "ol",
    { class: "chips" },
    shown,
    more > 0 && html("li", { class: "chip more" }, `${more.toLocaleString("en")} more`),
  );
}

/** @param {string} title @param {(Node | string)[]} body */
function panel(title, ...body) {
  return html("section", { class: "panel" }, html("h3", {}, title), body);
}

/** @param {Atlas} atlas */
export function sourcePanel(atlas) {
  const [name, code] = [
    html("span"),
    html("div", { class: "code", tabindex: 0, role: "group", "aria-label": "Source" }),
  ];
  const tabs = html("div", { class: "tabs" });
  let shown = -1;
  const source = {
    element: html("section", { class: "panel source" }, html("h3", {}, "Source", name), tabs, code),
    /** Those of the race on show. @type {Place[]} */
    marked: [],
    /** @param {Place | null} place @param {Id} otherwise the file to show if no line is lit */
    show(place, otherwise = Math.max(shown, 0)) {
      const file = place?.[0] ?? otherwise;
      if (file !== shown) {
        const { lines, name: path, label } = atlas.files[(shown = file)];
        const colours = colouredLines(path, lines);
        const rows = lines.map(([line], index) => {
          const kind = classes("line", index > 0 && lines[index - 1][0] < line - 1 && "after-gap");
          return html("div", { class: kind, "data-line": line }, html("code", {}, colours[index]));
        });
        fill(name, label).setAttribute("title", path);
        const others = [...atlas.files.keys()].filter((id) => id !== file && !atlas.files[id].is_package);
        const open = (/** @type {Id} */ id) => {
          source.show(null, id);
          code.focus({ preventScroll: true });
        };
        fill(
          tabs,
          others.map((id) => html("button", { class: "place", click: () => open(id) }, atlas.files[id].label)),
        );
        fill(code, html("div", {}, rows));
      }
      code.querySelector("[aria-current]")?.removeAttribute("aria-current");
      for (const row of code.querySelectorAll(".racing")) row.classList.remove("racing");
      for (const [, line] of source.marked.filter(([other]) => other === file)) {
        code.querySelector(`[data-line="${line}"]`)?.classList.add("racing");
      }
      const lit = place && code.querySelector(`[data-line="${place[1]}"]`);
      lit?.setAttribute("aria-current", "step");
      reveal(code, lit);
    },
  };
  return source;
}

export function consolePanel() {
  const list = html("ol", { class: "console", tabindex: 0, "aria-label": "Console" });
  return {
    element: panel("Console", list),
    /** @param {Printed[]} output @param {Stop} stop @param {Stop | undefined} previous */
    show(output, { printed }, previous) {
      const from = Math.max(0, printed - MOST_CONSOLE_ENTRIES);
      const rows = output.slice(from, printed).map(({ text, isGap, by }, index) => {
        const kind = classes(isGap && "gap", from + index >= (previous?.printed ?? 0) && "new");
        return html("li", { class: kind, "data-by": by }, text);
      });
      fill(list, from > 0 && html("li", { class: "gap" }, `… ${counted(from, "earlier line")} …`), rows);
      list.scrollTop = list.scrollHeight;
    },
  };
}

/**
 * The lanes of a run, by group. A task queue has one if it ever holds something, so that none come and go.
 * @param {Atlas} atlas @param {Stop[]} stops
 * @returns {[group: string, kind: string, lanes: [lane: string, title: string][]][]}
 */
export function lanePlan(atlas, stops) {
  const used = new Set(stops.flatMap((stop) => [...(stop.lanes?.keys() ?? [])]));
  const always = atlas.is_node ? ["queue:immediate"] : [];
  const queues = [...new Set([...always, ...used])].filter(
    (lane) => lane.startsWith("queue:") && lane !== "queue:nextTick",
  );
  /** @param {string} lane @returns {[string, string]} */
  const queue = (lane) => [lane, lane.slice("queue:".length)];
  /** @type {[string, string][]} */
  const frame = atlas.is_node ? [] : [["frame", "next frame"]];
  return [
    [
      "Running",
      "running",
      [
        ["stack", "stack"],
        ["suspended", "suspended"],
      ],
    ],
    [
      "Before the next task",
      "micro",
      [...(atlas.is_node ? [queue("queue:nextTick")] : []), ["microtasks", "microtasks"]],
    ],
    [atlas.is_node ? "Phase queues" : "Task queues", "task", queues.length ? queues.map(queue) : [["queue:", "all"]]],
    ["In parallel", "parallel", [["timers", "timers"], ["requests", atlas.is_node ? "I/O" : "requests"], ...frame]],
  ];
}

/**
 * @param {Atlas} atlas @param {Run} run @param {ReturnType<typeof lanePlan>} plan
 * @param {Stop} stop @param {Stop | undefined} previous
 */
export function drawLanes(atlas, run, plan, { lanes, on, turn }, previous) {
  /** @param {string} group @param {string} kind @param {[string, Node][]} rows */
  const section = (group, kind, rows) => {
    const pairs = rows.map(([title, list]) =>
      html("div", { class: "lane" }, html("dt", {}, title), html("dd", {}, list)),
    );
    return html("section", { class: `group ${kind}` }, html("h3", {}, group), html("dl", {}, pairs));
  };
  const { waiting, names } = atlas.junctions[junctionsOf(atlas, run.edges)[turn] ?? 0];
  /** @param {number} loop */
  const loopName = (loop) => names?.[loop] ?? (atlas.is_node ? "Node" : "the page");
  const others = Object.entries(waiting).filter(([loop]) => Number(loop) !== on);
  const before = previous?.on === on ? previous.lanes : null;
  if (!lanes) return [html("p", { class: "quiet" }, "The page does not carry the queues at this point.")];
  const own = plan.map(([group, kind, rows], index) => {
    const title = index === 0 && (others.length || on) ? `The loop of ${loopName(on)}` : group;
    /** @param {string} lane */
    const list = (lane) => chips(atlas, lanes.get(lane) ?? NOTHING, before ? (before.get(lane) ?? NOTHING) : undefined);
    return section(
      title,
      kind,
      rows.map(([lane, name]) => [name, list(lane)]),
    );
  });
  if (others.length === 0) return own;
  /** @type {[string, Node][]} */
  const rows = others.map(([loop, list]) => [loopName(Number(loop)), chips(atlas, atlas.tables.lists[list])]);
  return [...own, section("Waiting on other loops, as this turn starts", "elsewhere", rows)];
}
