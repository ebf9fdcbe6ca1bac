// Undo and redo. The browser's own knows nothing of what a script puts into a text area, and may take back single letters.

/** The oldest steps are dropped once all have so many characters. */
const MOST_UNDO_CHARACTERS = 30_000_000;

export class UndoHistory {
  constructor() {
    /** @type {Snapshot[]} */
    this.undo = [];
    /** @type {Snapshot[]} */
    this.redo = [];
  }

  /** @param {Snapshot} before */
  record(before) {
    this.undo.push(before);
    this.redo = [];
    let size = 0;
    const last = this.undo.findLastIndex(({ draft }) => (size += draft.text.length) > MOST_UNDO_CHARACTERS);
    this.undo.splice(0, last);
  }

  /** Gives what to show in place of the present. @param {"undo" | "redo"} way @param {Draft} draft @param {Selected} selection */
  step(way, draft, selection) {
    const snapshot = this[way].pop();
    if (snapshot) this[way === "undo" ? "redo" : "undo"].push({ ...snapshot, draft, selection });
    return snapshot;
  }
}

/** What a key or the browser's menu asks for. @param {Event} event */
export function undoWay(event) {
  if (event instanceof InputEvent) {
    return event.inputType === "historyUndo" ? "undo" : event.inputType === "historyRedo" ? "redo" : null;
  }
  if (!(event instanceof KeyboardEvent) || !(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing) {
    return null;
  }
  // A keyboard without Latin letters has these shortcuts where an English one has them.
  const letter = (/^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (letter === "z") return event.shiftKey ? "redo" : "undo";
  return letter === "y" && event.ctrlKey ? "redo" : null;
}
