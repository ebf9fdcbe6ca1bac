// The entry of the playground.

import { Address } from "./address.js";
import { askChecker, galleryCases } from "./checker.js";
import { Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { nameControls } from "./flags.js";
import { BLANK_DRAFT, fromFragment, toFragment } from "./link.js";
import { Standing } from "./standing.js";
import { Viewer } from "./viewer.js";

const FIRST_CASE = "cases/races/stale-response.js";
/** Well above what can be checked. */
const MOST_DROPPED_BYTES = 1 << 20;
const EDITOR_NOTES = {
  setAside: "What you wrote is kept: Undo brings it back, and it is under “Your drafts” in the list above.",
  resumed: "This is your latest draft. The list above has the others, and the cases.",
  mayBeCut: "This is a link of version 1, which cannot show whether it was cut short. See that the program is whole.",
  unsafe: "The browser does not store this draft, so it goes when the tab closes. Keep a copy.",
};

class Playground {
  constructor() {
    this.editor = new Editor(galleryCases(), {
      onEdit: () => this.edited(),
      onReplace: () => this.replaced(),
      onCheck: () => this.checkAsAsked(),
      onStop: () => this.stop(),
    });
    this.standing = new Standing(new Viewer(this.editor.element), this.editor);
    this.address = new Address(() => this.arrive());
    this.drafts = new Drafts();
    /** Of the check under way. */
    this.request = new AbortController();
    /** The user has typed what the browser would not store. */
    this.isUnsafe = false;
    /** Links that are cut or may be, by the whole link of what they hold. Undo goes back to the former. @type {Map<string, string>} */
    this.doubtedLinks = new Map();

    addEventListener("beforeunload", (event) => this.isUnsafe && event.preventDefault());
    addEventListener("focus", () => this.drafts.haveChangedElsewhere && this.listDrafts());
    // A browser would leave the page to show the file.
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (!file) return;
      event.preventDefault();
      this.openFile(file);
    });
  }

  listDrafts() {
    this.editor.gallery.list(this.drafts.list());
  }

  edited() {
    const { draft, gallery } = this.editor;
    const link = toFragment(draft);
    this.address.keep(link);
    this.isUnsafe = !this.drafts.revise(link, draft.text, gallery.isOwn(draft));
    this.editor.tell(this.isUnsafe ? EDITOR_NOTES.unsafe : null);
    this.standing.refresh();
  }

  /** The editor has another program, whose link this gives. @param {string | null} note */
  changeProgram(note) {
    const [{ draft }, left] = [this.editor, this.drafts.present];
    const link = toFragment(draft);
    this.drafts.arrive(link, draft.text);
    this.editor.tell(note ?? (left && !this.drafts.present ? EDITOR_NOTES.setAside : null));
    this.listDrafts();
    return link;
  }

  replaced() {
    const link = this.changeProgram(null);
    const doubted = this.doubtedLinks.get(link);
    this.address.push(doubted ?? link);
    if (doubted) this.arrive();
    else this.check();
  }

  /** The page has loaded, or the user has followed a link, or gone back or forward. */
  arrive() {
    const [fragment, { editor, standing }] = [this.address.read(), this];
    if (!fragment) {
      const [latest] = this.drafts.list();
      editor.open(latest?.draft ?? editor.gallery.draftOf(FIRST_CASE));
      this.address.keep(this.changeProgram(latest ? EDITOR_NOTES.resumed : null));
      return this.check();
    }
    // The address stays as it came until the user acts, so that a reload does not make a cut link look whole.
    const { draft, fault, mayBeCut } = fromFragment(fragment);
    editor.open(draft);
    const link = this.changeProgram(mayBeCut ? EDITOR_NOTES.mayBeCut : null);
    if (draft.text && (fault || mayBeCut)) this.doubtedLinks.set(link, fragment);
    if (!fault) return this.check();
    this.request.abort();
    const more = draft.text && "The editor has what there is of the program. Check takes that as it stands.";
    standing.showUnchecked(standing.question, fault, more);
  }

  /** @param {File} file */
  async openFile(file) {
    const cannot = (/** @type {string} */ why) => this.editor.tell(`${file.name} is not opened: ${why}.`);
    if (file.size > MOST_DROPPED_BYTES) return cannot("it is too large");
    const decoded = file.arrayBuffer().then((bytes) => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    const text = await decoded.catch(() => null);
    if (text === null) cannot("it is no UTF-8 text");
    else this.editor.replace({ ...BLANK_DRAFT, name: file.name, text });
  }

  checkAsAsked() {
    const link = toFragment(this.editor.draft);
    this.doubtedLinks.delete(link);
    this.address.keep(link);
    this.check();
  }

  stop() {
    this.request.abort();
    if (this.standing.pending) this.standing.showUnchecked(this.standing.pending, "you stopped the check");
  }

  async check() {
    const { editor, standing } = this;
    this.address.flush();
    if (standing.isChecking) return standing.refresh();
    this.request.abort();
    this.request = new AbortController();
    const [{ signal }, { question }] = [this.request, standing];
    if (question.objection) return standing.showUnchecked(question, question.objection);
    standing.waitFor(question);
    const answer = await askChecker(question.draft, signal);
    if (signal.aborted) return;
    if ("failure" in answer) return standing.showUnchecked(question, answer.failure);
    nameControls(answer);
    // A program that does not parse has no comments, so its directives stay those of the last check.
    const found = Object.entries(answer.directed ?? {}).filter(([, value]) => value !== null);
    editor.follow({ ...("error" in answer && editor.directed), ...Object.fromEntries(found) });
    standing.show(question, answer);
  }
}

new Playground().arrive();
