// The answer on show, and whether it is of the program and the settings that the editor has now.

import { capitalised, fill, html, prose } from "./dom.js";
import { isSameDraft } from "./link.js";

/** @typedef {{ draft: Draft, objection: string | null }} Question */

/** @param {Question} one @param {Question | null} other */
function isSameQuestion(one, other) {
  return other !== null && one.objection === other.objection && isSameDraft(one.draft, other.draft);
}

/** @param {string} message @param {(Node | string | false | null)[]} details */
function refusalCard(message, ...details) {
  return html(
    "section",
    { class: "card refusal", role: "alert" },
    html("h2", {}, prose(capitalised(message))),
    details,
  );
}

export class Standing {
  /** @param {import("./viewer.js").Viewer} viewer @param {import("./editor.js").Editor} editor */
  constructor(viewer, editor) {
    this.viewer = viewer;
    this.editor = editor;
    /** What is being checked. @type {Question | null} */
    this.pending = null;
    /** What the answer on show is of. @type {Question | null} */
    this.answered = null;
    /** How that answer was announced. @type {{ headline: Node[], title: string }} */
    this.announcement = { headline: [], title: "" };
    /** What the headline says now. */
    this.said = "";
  }

  /** @returns {Question} */
  get question() {
    return { draft: this.editor.draft, objection: this.editor.settings.objection };
  }

  /** Whether the check under way is of what the editor has. */
  get isChecking() {
    return isSameQuestion(this.question, this.pending);
  }

  /** @param {string} word @param {string} file @param {string} remark */
  announce(word, file, remark) {
    const badge = html("span", { class: "badge no-verdict" }, word);
    fill(this.viewer.headline, badge, html("h1", {}, file), html("p", {}, remark));
    document.title = `${file}: ${word} · loopcheck`;
  }

  refresh() {
    const { question, pending, viewer } = this;
    const isAnswered = !pending && isSameQuestion(question, this.answered);
    const [word, name] = [isAnswered ? "current" : this.isChecking ? "checking" : "edited", question.draft.name];
    viewer.main.setAttribute("aria-busy", String(pending !== null));
    this.editor.offerStop(pending !== null);
    if (this.said === word + name) return;
    [this.said, document.body.dataset.standing] = [word + name, word];
    if (!isAnswered)
      return this.announce(
        word,
        name,
        word === "edited" ? "not checked since the last change" : "searching its schedules…",
      );
    fill(viewer.headline, this.announcement.headline);
    document.title = this.announcement.title;
  }

  /** @param {Question} question */
  waitFor(question) {
    this.pending = question;
    this.refresh();
  }

  /** @param {Question} question */
  settle(question) {
    this.announcement = { headline: [...this.viewer.headline.childNodes], title: document.title };
    [this.pending, this.answered, this.said] = [null, question, ""];
    this.refresh();
  }

  /** @param {Question} question @param {Answer} answer */
  show(question, answer) {
    if ("error" in answer) this.viewer.refuse(question.draft.name, this.explain(question.draft.name, answer.error));
    else this.viewer.show(answer);
    this.settle(question);
  }

  /** For a fault that is not the program's. @param {Question} question @param {string} why @param {string} more */
  showUnchecked(question, why, more = "") {
    this.viewer.refuse(question.draft.name, refusalCard(why, more && html("p", {}, more)));
    this.announce("not checked", question.draft.name, "");
    this.settle(question);
  }

  /** @param {string} file @param {Refusal} refusal */
  explain(file, { message, at }) {
    if (!at) return refusalCard(message);
    const [place, click] = [`${at.file}:${at.line}:${at.column}`, () => this.editor.sheet.goTo(at.line, at.column)];
    const before = [...at.code].slice(0, at.column - 1).join("");
    return refusalCard(
      message,
      at.file === file ? html("button", { class: "rule", click }, place) : place,
      html("pre", {}, `${at.code}\n`, html("b", {}, `${before.replace(/\S/gu, " ")}^`)),
    );
  }
}
