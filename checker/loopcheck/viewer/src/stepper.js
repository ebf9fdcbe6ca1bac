// The picture and the stepper, and where in which run they stand.

import { capitalised, classes, counted, fill, html, icon, prose, reveal } from "./dom.js";
import { conclusion, drawLoop } from "./ending.js";
import { rolesOf } from "./fault.js";
import { verdictOn } from "./judgement.js";
import { consolePanel, drawLanes, lanePlan, sourcePanel } from "./panels.js";
import { drawPicture } from "./picture.js";
import { isUsers, placeLink, placeName } from "./places.js";
import { showRule } from "./rules.js";
import { branched, continued, explainCommand, junctionsOf, wayTo } from "./run.js";
import { stopsOf, turnNumber } from "./stops.js";
import { drawTimeline } from "./timeline.js";
import { choiceTag, turnsOf } from "./turns.js";

const KEYS = [
  ["← →", "step"],
  ["Shift ← →", "turn"],
  ["B", "next branch"],
  ["1–9", "take a branch"],
];

export class Stepper {
  /** @param {Atlas} atlas @param {(run: Run) => void} onRun */
  constructor(atlas, onRun) {
    this.atlas = atlas;
    this.onRun = onRun;
    this.run = continued(atlas, []);
    /** Also the steps that are not the user's. */
    this.showsAll = false;
    /** Its race is marked in the runs that have it. @type {Fault | null} */
    this.fault = null;
    this.story = stopsOf(atlas, this.run, false);
    this.turns = turnsOf(atlas, this.run);
    this.roles = rolesOf(null, this.run, this.turns);
    this.plan = lanePlan(atlas, []);
    this.cursor = 0;

    this.picture = html("div", { class: "picture", tabindex: 0, role: "group", "aria-label": "Schedules" });
    this.caption = html("p");
    this.loop = html("div", { class: "slot" });
    this.timeline = html("div", { class: "timeline", role: "group", "aria-label": "Time line" });
    this.slider = html("input", {
      type: "range",
      "aria-label": "Step",
      input: () => this.go(this.slider.valueAsNumber),
    });
    this.position = html("p", { class: "position" });
    this.narration = html("div", { class: "narration", "aria-live": "polite" });
    this.choices = html("div", { class: "choices", role: "group", "aria-label": "Branches" });
    this.lanes = html("div", { class: "lanes" });
    this.command = html("code", { class: "command" });
    this.source = sourcePanel(atlas);
    this.console = consolePanel();
    this.element = this.assemble();
  }

  assemble() {
    /** @param {string} label @param {string} path @param {() => void} click */
    const control = (label, path, click) => {
      return html(
        "button",
        { class: classes("button", label === "Next step" && "primary"), "aria-label": label, title: label, click },
        icon(path),
      );
    };
    const controls = html(
      "div",
      { class: "controls" },
      control("Previous turn", "M17 6l-6 6 6 6M7 6v12", () => this.goByTurn(-1)),
      control("Previous step", "M15 6l-6 6 6 6", () => this.go(this.cursor - 1)),
      control("Next step", "M9 6l6 6-6 6", () => this.go(this.cursor + 1)),
      control("Next turn", "M7 6l6 6-6 6M17 6v12", () => this.goByTurn(1)),
      this.slider,
      this.position,
    );
    const keys = KEYS.map(([key, meaning]) => html("span", {}, html("kbd", {}, key), meaning));
    const unfold = () => {
      const { turn } = this.stop;
      this.showsAll = !this.showsAll;
      this.show(this.run, (stop) => stop.turn === turn);
    };
    const canUnfold = this.atlas.tables.steps.some((step) => step.foreign !== undefined);
    const box = html("input", { type: "checkbox", change: unfold });
    const legend = "A bar starts at the turn that asked. A time is the earliest that fits.";
    return html(
      "div",
      { class: "stage" },
      html("section", { class: "card" }, html("header", {}, html("h2", {}, "Schedules"), this.caption), this.picture),
      this.loop,
      html(
        "section",
        { class: "card times" },
        html("header", {}, html("h2", {}, "Time line"), html("p", {}, legend)),
        this.timeline,
      ),
      html(
        "section",
        { class: "card stepper", "aria-label": "Stepper" },
        html("div", { class: "deck" }, controls, this.narration),
        this.choices,
        html(
          "div",
          { class: "machine" },
          html("div", { class: "texts" }, this.source.element, this.console.element),
          this.lanes,
        ),
        html(
          "footer",
          {},
          canUnfold && html("label", { class: "unfold" }, box, "Show the steps of packages and built-in code"),
          this.command,
          html("p", { class: "keys" }, keys),
        ),
      ),
    );
  }

  /** @param {Run} run @param {(stop: Stop) => boolean} isStart */
  show(run, isStart = () => true) {
    const { atlas } = this;
    this.run = run;
    this.story = stopsOf(atlas, run, this.showsAll);
    this.turns = turnsOf(atlas, run);
    this.roles = rolesOf(this.fault, run, this.turns);
    const uses = this.fault?.decision?.shared.flatMap((it) => it.uses) ?? [];
    this.source.marked = uses.flatMap(({ at, caller }) => (caller ? [at, caller] : [at]));
    this.plan = lanePlan(atlas, this.story.stops);
    const { image, isWhole } = drawPicture(atlas, run, this.turns, this.roles, (junction, turn, choice) => {
      if (turn !== null && run.edges[turn] === choice.edge)
        this.go(this.story.stops.findIndex((stop) => stop.turn === turn));
      else this.take(turn === null ? wayTo(atlas, junction) : run.edges.slice(0, turn), choice);
    });
    const isAll =
      isWhole &&
      atlas.junctions.every((it) => it.ways <= it.choices.length && it.choices.every(({ edge }) => edge !== null));
    // Only a schedule of version 1 leaves nothing to numbers.
    const all = /^1[^/]*$/.test(atlas.heading)
      ? "These are all there are."
      : "Other readings of the clock, draws or engines may open more.";
    const extent = isAll
      ? all
      : isWhole
        ? "Dashed turns are not in this page."
        : "This run, and other ways at each turn.";
    fill(this.picture, image);
    fill(this.caption, `${extent} Choose a turn to take it.`);
    fill(this.loop, drawLoop(atlas, run));
    const toTurn = (/** @type {number} */ turn) => {
      this.go(this.story.stops.findIndex((stop) => stop.turn === turn));
      this.bringIntoView();
    };
    fill(
      this.timeline,
      run.edges.length > 1 && drawTimeline(atlas, run, this.turns, this.roles, this.showsAll, toTurn),
    );
    fill(this.command, explainCommand(atlas, run));
    this.element.style.setProperty("--lines", String(this.story.output.length));
    this.slider.max = String(this.story.stops.length - 1);
    this.onRun(run);
    this.go(this.story.stops.findIndex(isStart));
  }

  /** @param {number} number as a reader counts turns */
  goToTurn(number) {
    const turn = this.turns.findLastIndex((it) => it.number <= number);
    this.go(this.story.stops.findIndex((stop) => stop.turn === turn));
  }

  goToFault() {
    const { stops } = this.story;
    const last = this.atlas.runs[this.fault?.schedule ?? ""].edges.length - 1;
    const own = stops.filter((stop) => stop.fault === this.fault?.key);
    const stop = own.find((it) => it.turn === last) ?? own[0];
    this.go(stop ? stops.indexOf(stop) : stops.length - 1);
    // A turn's findings are too many for the page, or the fault is that of a whole run.
    if (!stop && this.fault?.at) this.source.show(this.fault.at);
  }

  /** Scrolls the page to the lit line, and to the controls as well if there is room. */
  bringIntoView() {
    const card = this.element.querySelector(".stepper");
    const { top = 0, bottom = 0 } = this.source.element.getBoundingClientRect();
    const above = this.narration.getBoundingClientRect().bottom;
    if (top < Math.max(above, 0) || bottom > innerHeight) card?.scrollIntoView({ block: "start" });
    card?.querySelector(".line[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Place} place */
  showPlace(place) {
    this.source.show(place);
    this.bringIntoView();
  }

  /** @param {Id[]} before @param {Choice} choice */
  take(before, choice) {
    this.show(branched(this.atlas, before, choice), (stop) => stop.turn === before.length);
  }

  get stop() {
    return this.story.stops[this.cursor];
  }

  /** The choices before the current turn, and which of them the run takes. */
  get fork() {
    const { atlas, run } = this;
    const { turn, kind } = this.stop;
    const at = junctionsOf(atlas, run.edges)[turn];
    const isFold = kind !== "end" && atlas.edges[run.edges[turn]].turns > 1;
    const { choices, ways } = at === null || isFold ? { choices: [], ways: 0 } : atlas.junctions[at];
    const taken = choices.findIndex((choice) =>
      kind === "end" ? choice === run.missing : choice.edge === run.edges[turn],
    );
    return {
      at,
      choices,
      taken,
      unlisted: Math.max(0, ways - new Set(choices.map((it) => it.token.split(/[/@]/)[0])).size),
    };
  }

  /** @param {number} index */
  choose(index) {
    const { choices, taken } = this.fork;
    const hadFocus = this.choices.contains(document.activeElement);
    if (choices[index] && index !== taken) this.take(this.run.edges.slice(0, this.stop.turn), choices[index]);
    if (hadFocus) this.choices.querySelectorAll("button")[index]?.focus();
  }

  /** @param {1 | -1} direction */
  goByTurn(direction) {
    const { stops } = this.story;
    const turn = direction > 0 ? Math.min(this.stop.turn + 1, this.run.edges.length) : stops[this.cursor - 1]?.turn;
    this.go(stops.findIndex((stop) => stop.turn === turn));
  }

  /** @param {KeyboardEvent} event @returns {boolean} whether the key is the stepper's */
  press({ key, shiftKey }) {
    const direction = key === "ArrowRight" ? 1 : key === "ArrowLeft" ? -1 : 0;
    if (direction && shiftKey) this.goByTurn(direction);
    else if (direction) this.go(this.cursor + direction);
    else if (/^[1-9]$/.test(key)) this.choose(Number(key) - 1);
    else if (key.toLowerCase() === "b") this.choose((this.fork.taken + 1) % this.fork.choices.length);
    else return false;
    this.bringIntoView();
    return true;
  }

  /** @param {number} cursor */
  go(cursor) {
    const { atlas, run } = this;
    const { stops, output } = this.story;
    this.cursor = Math.max(0, Math.min(cursor, stops.length - 1));
    const [stop, previous] = [this.stop, stops[this.cursor - 1]];
    const [number, last] = [turnNumber(atlas, run, stop.turn), turnNumber(atlas, run, run.edges.length) - 1];
    const position =
      stop.kind === "end"
        ? `After ${counted(last, "turn")}`
        : `Turn ${number.toLocaleString("en")} of ${last.toLocaleString("en")}`;

    this.slider.value = String(this.cursor);
    this.slider.setAttribute("aria-valuetext", `${position}, step ${this.cursor + 1} of ${stops.length}`);
    fill(this.position, position);
    this.narrate();
    this.offerChoices();
    /** @param {Place | null | undefined} at */
    const isLit = (at) => Boolean(at && (this.showsAll || isUsers(atlas, at)));
    const frames = stop.lanes?.get("stack")?.[0].map((thing) => atlas.tables.things[thing][1]) ?? [];
    const use = stop.kind === "turn" ? this.roles.get(stop.turn)?.uses[0]?.at : null;
    const coming = stops.find((other, index) => index > this.cursor && other.turn === stop.turn && isLit(other.at));
    const fallback = stop.kind === "finding" ? stop.at : null;
    this.source.show([use, stop.at, ...frames.toReversed()].find(isLit) ?? fallback, coming?.at?.[0]);
    this.console.show(output, stop, previous);
    fill(this.lanes, drawLanes(atlas, run, this.plan, stop, previous));

    this.picture.querySelector(".current")?.classList.remove("current");
    const box = this.picture.querySelector(`[data-turn="${stop.turn}"]`);
    box?.classList.add("current");
    reveal(this.picture, box ?? this.picture.querySelector(`[data-turn="${stop.turn - 1}"]`));
    this.timeline.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = this.timeline.querySelector(`[data-turns~="${Math.min(stop.turn, run.edges.length - 1)}"]`);
    row?.setAttribute("aria-current", "step");
    reveal(this.timeline, row);
  }

  narrate() {
    const { atlas } = this;
    const { kind, words, at, rules, turn, printed } = this.stop;
    const sentence =
      kind === "end" ? conclusion(atlas, this.run) : kind === "turn" ? `Next is ${words}` : capitalised(words);
    const links = rules.map((id) => {
      const rule = atlas.tables.rules[id];
      return html(
        "button",
        { class: "rule", title: rule.title, "aria-haspopup": "dialog", click: () => showRule(id, rule) },
        id,
      );
    });
    const printer = kind === "print" && this.story.output[printed - 1].by;
    const verb = printer ? `${capitalised(printer)} prints ` : "Print ";
    const said = kind === "print" ? [verb, html("code", { class: "printed" }, words)] : prose(sentence);
    const [role, verdict] = [this.roles.get(turn), kind === "end" && verdictOn(atlas, this.run)];
    const deeds = (kind === "turn" && role?.uses) || [];
    fill(
      this.narration,
      html("p", { class: "said", "data-kind": kind }, said, placeLink(atlas, at)),
      links,
      role?.name && html("span", { class: "badge race" }, `decisive turn: ${role.name}`),
      deeds.map((use) => html("span", { class: "deed" }, use.words, placeLink(atlas, use.at))),
      verdict && html("p", { class: `passes ${verdict.tone}` }, prose(verdict.words)),
    );
  }

  offerChoices() {
    const { atlas } = this;
    const { at: junction, choices, taken, unlisted } = this.fork;
    const buttons = choices.map((choice, index) => {
      const { task, edge } = choice;
      const [words, at] = atlas.tables.things[task];
      const tag = choiceTag(atlas, junction ?? 0, choice, this.turns, this.stop.turn);
      const remarks = [at && placeName(atlas, at), tag, edge === null && "not in this page"];
      const attributes = {
        class: classes("choice", edge === null && "missing"),
        "aria-pressed": String(index === taken),
        click: () => this.choose(index),
      };
      return html(
        "button",
        attributes,
        index < 9 && choices.length > 1 && html("kbd", {}, index + 1),
        html("span", {}, prose(words)),
        html("small", {}, remarks.filter(Boolean).join(" · ")),
      );
    });
    const title =
      choices.length === 0
        ? "There is no choice here"
        : choices.length === 1
          ? "This turn can only be"
          : "This turn can be";
    const rest =
      unlisted > 0 && html("span", { class: "quiet" }, `and ${counted(unlisted, "other")}, not in this page`);
    fill(this.choices, html("h3", {}, title), buttons, rest);
  }
}
