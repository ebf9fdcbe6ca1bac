// The program's text, and the keys that edit it.

import { html } from "./dom.js";
import { closingBracket, lineBreak, tabbed } from "./edits.js";
import { Mirror } from "./mirror.js";
import { firstNesting } from "./syntax.js";

/** Edits of one kind, each where the last has ended, are a run, which undo takes back at once. @type {Record<string, string>} */
const RUN_KINDS = {
  insertText: "typing",
  insertLineBreak: "typing",
  insertCompositionText: "typing",
  deleteContentBackward: "erasing",
  deleteContentForward: "deleting",
};

export class Sheet {
  /** @param {(selection: Selected, joinsRun: boolean) => void} onEdit gets the selection from before the edit */
  constructor(onEdit) {
    this.onEdit = onEdit;
    this.file = "";
    /** @type {Selected} */
    this.selectionBefore = [0, 0];
    /** @type {{ type: string, caret: number } | null} */
    this.lastEdit = null;
    /** An input method has already changed the text, and is not done. */
    this.isMidComposition = false;
    this.tabLeaves = false;

    this.area = html("textarea", {
      "aria-label": "Program",
      "aria-describedby": "editor-keys",
      spellcheck: "false",
      autocapitalize: "off",
      autocomplete: "off",
      autocorrect: "off",
    });
    this.element = html("div", { class: "sheet", tabindex: -1 });
    this.mirror = new Mirror(this.element);
    this.element.append(html("div", {}, this.mirror.element, this.area));
    this.area.addEventListener("keydown", (event) => this.press(event));
    this.area.addEventListener("blur", () => (this.tabLeaves = false));
    this.area.addEventListener("beforeinput", (event) => this.intercept(event));
    this.area.addEventListener("compositionstart", () => (this.isMidComposition = false));
    this.area.addEventListener("input", (event) => {
      const { inputType = "", isComposing = false } = /** @type {InputEvent} */ (event);
      if (this.area.value === this.mirror.text) return;
      this.edited(inputType);
      this.isMidComposition = isComposing;
    });
  }

  /** @returns {Selected} */
  get selection() {
    return [this.area.selectionStart, this.area.selectionEnd];
  }

  /** @param {string} text @param {string} file its name, which gives the language @param {Selected} selection */
  show(text, file, selection) {
    this.area.value = text;
    this.area.setSelectionRange(...selection);
    this.lastEdit = null;
    this.recolour(file);
  }

  /** @param {string} file */
  recolour(file = this.file) {
    this.file = file;
    this.mirror.show(this.area.value, firstNesting(file));
  }

  revealCaret() {
    this.mirror.scrollTo(this.area.selectionEnd, "nearest");
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.isComposing || event.key === "Shift") return;
    const isTab = event.key === "Tab" && !event.ctrlKey && !event.altKey && !event.metaKey;
    if (isTab && !this.tabLeaves) {
      event.preventDefault();
      this.apply(tabbed(this.area.value, ...this.selection, event.shiftKey), "");
    }
    this.tabLeaves = event.key === "Escape";
  }

  /** Enter is taken here and not as a key, which a phone's keyboard does not name. @param {InputEvent} event */
  intercept(event) {
    const [{ inputType, data }, text, [from, to]] = [event, this.area.value, this.selection];
    this.selectionBefore = [from, to];
    if (event.isComposing || !event.cancelable) return;
    let edit = inputType === "insertLineBreak" ? lineBreak(text, from, to) : null;
    if (inputType === "insertText" && data) {
      // Chromium would insert each line as an edit of its own.
      edit = data.includes("\n") ? { from, to, text: data } : closingBracket(text, from, to, data);
    }
    if (!edit) return;
    event.preventDefault();
    this.apply(edit, data?.includes("\n") ? "" : inputType);
  }

  /** @param {import("./edits.js").TextEdit} edit @param {string} type */
  apply({ from, to, text, selection }, type) {
    if (this.area.value.slice(from, to) === text) return;
    this.selectionBefore = this.selection;
    this.area.setRangeText(text, from, to, "end");
    if (selection) this.area.setSelectionRange(...selection, this.area.selectionDirection);
    this.edited(type);
    this.revealCaret();
  }

  /** @param {string} type an `inputType` */
  edited(type) {
    const { lastEdit, selectionBefore } = this;
    const isInPlace = selectionBefore.every((it) => it === lastEdit?.caret);
    const isAlike = type in RUN_KINDS && RUN_KINDS[type] === RUN_KINDS[lastEdit?.type ?? ""];
    const joinsRun =
      (isAlike && type !== "insertLineBreak" && (isInPlace || this.isMidComposition)) ||
      (type === "insertFromDrop" && lastEdit?.type === "deleteByDrag");
    this.lastEdit = { type, caret: this.area.selectionEnd };
    this.recolour();
    this.onEdit(selectionBefore, joinsRun);
  }

  /** Puts the caret at a place as the checker counts it: from 1, in characters. @param {number} line @param {number} column */
  goTo(line, column) {
    const { lines } = this.mirror;
    const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
    const offset = Math.min(before.join("\n").length, this.area.value.length);
    this.area.setSelectionRange(offset, offset);
    this.area.focus({ preventScroll: true });
    this.mirror.scrollTo(offset, "center").className = "faulty";
  }
}
