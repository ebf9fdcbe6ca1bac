// The playground's form: the gallery, the program and its settings. Whatever replaces the program can be undone.

import { fill, html, icon } from "./dom.js";
import { Gallery } from "./gallery.js";
import { BLANK_DRAFT, isSameDraft } from "./link.js";
import { Settings } from "./settings.js";
import { Sheet } from "./sheet.js";
import { UndoHistory, undoWay } from "./undo.js";

/**
 * @typedef {object} EditorListeners
 * @property {() => void} onEdit the text or a setting has changed
 * @property {() => void} onReplace another program has taken its place, at the user's wish
 * @property {() => void} onCheck
 * @property {() => void} onStop
 */

export class Editor {
  /** @param {Map<string, string>} cases each one's text by its path @param {EditorListeners} listeners */
  constructor(cases, listeners) {
    this.listeners = listeners;
    /** What the form holds. */
    this.draft = BLANK_DRAFT;
    /** What the checker last found in the program. @type {Directed} */
    this.directed = {};
    this.history = new UndoHistory();
    this.hasOpened = false;

    this.gallery = new Gallery(cases, (draft) => this.replace(draft));
    this.sheet = new Sheet((selection, joinsRun) => {
      if (!joinsRun) this.history.record({ draft: this.draft, selection, isWhole: false });
      this.edited();
    });
    this.settings = new Settings(() => {
      this.sheet.recolour(this.settings.name.value);
      this.edited();
    });
    this.buttons = {
      undo: this.undoButton("undo", "Undo", "M9 14 4 9l5-5M4 9h10a5.5 5.5 0 0 1 0 11h-3"),
      redo: this.undoButton("redo", "Redo", "m15 14 5-5-5-5M20 9H10a5.5 5.5 0 0 0 0 11h3"),
      stop: html("button", { class: "button", type: "button", disabled: true, click: listeners.onStop }, "Stop"),
      check: html("button", { class: "button primary" }, "Check"),
    };
    this.note = html("p", { class: "editor-note", role: "status" });
    this.element = this.assemble();
    this.listen();
  }

  /** @param {"undo" | "redo"} way @param {string} title @param {string} path */
  undoButton(way, title, path) {
    const click = () => this.travel(way);
    return html("button", { class: "button", type: "button", title, "aria-label": title, click }, icon(path));
  }

  assemble() {
    const { gallery, buttons, note, sheet, settings } = this;
    const keys = [html("kbd", {}, "Tab"), " indents. ", html("kbd", {}, "Esc"), " then ", html("kbd", {}, "Tab")];
    return html(
      "form",
      { class: "card editor", novalidate: true, autocomplete: "off" },
      html("header", {}, html("h2", {}, "Program"), gallery.element, buttons.undo, buttons.redo),
      sheet.element,
      html("p", { id: "editor-keys" }, keys, " leaves. ", html("kbd", {}, "Ctrl+Enter"), " checks."),
      note,
      settings.element,
      html("footer", {}, settings.nameField, buttons.stop, buttons.check),
    );
  }

  listen() {
    const { element, settings, listeners } = this;
    const check = (/** @type {Event} */ event) => {
      event.preventDefault();
      settings.name.value = this.gallery.fittingName(this.draft);
      this.sheet.recolour(settings.name.value);
      if (settings.name.value !== this.draft.name) this.edited();
      listeners.onCheck();
    };
    element.addEventListener("submit", check);
    element.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) check(event);
    });
    for (const part of [settings.element, settings.nameField]) part.addEventListener("change", listeners.onCheck);
    // Undo is the program's wherever the focus has gone, unless that is a field with an undo of its own.
    for (const type of ["keydown", "beforeinput"]) {
      document.addEventListener(type, (event) => {
        const way = undoWay(event);
        if (!way || (event.target instanceof Element && event.target.matches("input:read-write, dialog, dialog *")))
          return;
        event.preventDefault();
        this.travel(way);
      });
    }
  }

  /** @param {Directed} directed */
  follow(directed) {
    this.directed = directed;
    this.refresh();
  }

  refresh() {
    const { text } = (this.draft = { ...this.settings.values, text: this.sheet.area.value });
    // Until the next check, a directive is taken to be in force for as long as its words are there.
    const inForce = Object.entries(this.directed).filter(([name, value]) =>
      new RegExp(`@${name}\\s+${value}`).test(text),
    );
    this.settings.refresh(Object.fromEntries(inForce));
    this.gallery.point(this.draft);
    this.buttons.undo.disabled = this.history.undo.length === 0;
    this.buttons.redo.disabled = this.history.redo.length === 0;
  }

  edited() {
    this.refresh();
    this.listeners.onEdit();
  }

  /** @param {Draft} draft @param {Selected} selection */
  show(draft, selection) {
    this.settings.values = draft;
    this.sheet.show(draft.text, draft.name, selection);
    this.follow({});
  }

  /** Shows another program. @param {Draft} draft */
  open(draft) {
    if (this.hasOpened && isSameDraft(draft, this.draft)) return this.refresh();
    if (this.hasOpened) this.history.record({ draft: this.draft, selection: this.sheet.selection, isWhole: true });
    this.hasOpened = true;
    this.show(draft, [0, 0]);
    this.sheet.element.scrollTop = 0;
  }

  /** @param {Draft} draft */
  replace(draft) {
    this.open(draft);
    this.listeners.onReplace();
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    const snapshot = this.history.step(way, this.draft, this.sheet.selection);
    if (!snapshot) return;
    const { draft, selection, isWhole } = snapshot;
    if (isWhole) {
      this.show(draft, selection);
      this.listeners.onReplace();
    } else {
      // A name that followed the text goes back with it.
      const { name } = this.draft;
      if (name === this.gallery.fittingName({ ...this.draft, name: draft.name })) this.settings.name.value = draft.name;
      this.sheet.show(draft.text, this.settings.name.value, selection);
      this.edited();
    }
    this.sheet.revealCaret();
  }

  /** @param {boolean} isBusy whether there is a check to stop */
  offerStop(isBusy) {
    const { stop, check } = this.buttons;
    if (!isBusy && document.activeElement === stop) check.focus();
    stop.disabled = !isBusy;
  }

  /** Says something beside the text, or with `null` no longer. @param {string | null} words */
  tell(words) {
    if (this.note.textContent !== (words ?? "")) fill(this.note, words);
  }
}
