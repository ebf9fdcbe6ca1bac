// The list from which a program is opened: a new one, one of the user's drafts, or a case.

import { fill, html, shortened } from "./dom.js";
import { BLANK_DRAFT, draftOfCase } from "./link.js";
import { baseName } from "./panels.js";
import { isPageName } from "./syntax.js";

const OWN_PROGRAM = "own";
const BLANK_PAGE_NAME = "program.html";

export class Gallery {
  /** @param {Map<string, string>} cases each one's text by its path @param {(draft: Draft) => void} onChoose */
  constructor(cases, onChoose) {
    this.cases = cases;
    /** @type {StoredDraft[]} */
    this.drafts = [];
    this.draftGroup = html("optgroup", { label: "Your drafts" });
    const folders = [...Map.groupBy(cases.keys(), (path) => path.split("/")[1])].map(([label, paths]) => {
      const choices = paths.map((path) => new Option(baseName(path), path));
      return html("optgroup", { label }, choices);
    });
    const change = () => {
      const { value } = this.element;
      onChoose(this.drafts.find(({ key }) => key === value)?.draft ?? this.draftOf(value));
    };
    this.element = html(
      "select",
      { "aria-label": "Gallery", change },
      html("option", { value: OWN_PROGRAM, disabled: true }, "Your program"),
      new Option("New program", ""),
      this.draftGroup,
      folders,
    );
  }

  /** @param {string} path @returns {Draft} */
  draftOf(path) {
    return draftOfCase(path || BLANK_DRAFT.name, this.cases.get(path) ?? "");
  }

  /** Whether it has any text that could not be had from the gallery again. @param {Draft} draft */
  isOwn({ name, text }) {
    return text !== this.cases.get(name) && /\S/.test(text);
  }

  /**
   * A name that the user did not choose follows the text, when JavaScript has taken the place of a page or the reverse.
   * @param {Draft} draft
   */
  fittingName({ name, text }) {
    if (!this.cases.has(name) && name !== BLANK_DRAFT.name && name !== BLANK_PAGE_NAME) return name;
    const opening = text.replace(/<!--.*?(-->|$)/gs, "").trimStart();
    if (!isPageName(name)) return /^<[!a-z]/i.test(opening) ? BLANK_PAGE_NAME : name;
    return /^[^<]/.test(opening) && !/<\/script>/i.test(text) ? BLANK_DRAFT.name : name;
  }

  /** @param {Draft} draft */
  point(draft) {
    const value = this.isOwn(draft) ? OWN_PROGRAM : draft.text === this.cases.get(draft.name) ? draft.name : "";
    if (this.element.value !== value) this.element.value = value;
  }

  /** @param {StoredDraft[]} drafts */
  list(drafts) {
    this.drafts = drafts;
    const choices = drafts.map(({ key, time, draft }) => {
      const when = new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
      const original = this.cases.get(draft.name)?.split("\n") ?? [];
      const ownLine = draft.text.split("\n").find((line) => /\S/.test(line) && !original.includes(line));
      return new Option(`${shortened((ownLine ?? baseName(draft.name)).trim().slice(0, 200), 40)} (${when})`, key);
    });
    fill(this.draftGroup, choices).hidden = choices.length === 0;
  }
}
