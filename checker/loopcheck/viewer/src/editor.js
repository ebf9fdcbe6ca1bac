// The playground's form: the gallery, the program and its settings.

import { fill, html } from "./dom.js";
import { baseName, coloured } from "./panels.js";

/** A longer text is left plain, so that typing stays quick. */
const MOST_COLOURED_LINES = 1000;

/** @param {[value: string, title: string][]} choices */
function options(choices) {
  return choices.map(([value, title]) => new Option(title, value));
}

/** @param {string} title @param {Node} control */
function field(title, control) {
  return html("label", { class: "field" }, html("span", {}, title), control);
}

export class Editor {
  /** @param {Map<string, string>} gallery each case's text by its path @param {() => void} onEdit @param {() => void} onCheck */
  constructor(gallery, onEdit, onCheck) {
    this.gallery = gallery;
    const folders = Map.groupBy(gallery.keys(), (path) => path.split("/")[1]);
    const groups = [...folders].map(([label, paths]) =>
      html("optgroup", { label }, options(paths.map((path) => [path, baseName(path)]))),
    );
    const open = () => {
      this.order = this.caseOrder(this.cases.value);
      onCheck();
    };
    const edit = () => {
      this.refresh();
      onEdit();
    };
    const change = () => {
      this.refresh();
      onCheck();
    };
    this.cases = html("select", { "aria-label": "Gallery", change: open }, options([["", "New program"]]), groups);
    this.text = html("textarea", { "aria-label": "Program", spellcheck: "false", autocapitalize: "off", input: edit });
    this.colours = html("div", { class: "colours", "aria-hidden": "true" });
    this.name = html("input", {
      required: true,
      spellcheck: "false",
      title: "Its extension gives the language: .js, .mjs, .cjs, .ts or .html",
      change,
    });
    this.host = html(
      "select",
      { title: "A @host directive overrules this", change },
      options([
        ["browser", "Browser"],
        ["node", "Node"],
      ]),
    );
    this.quirks = html(
      "select",
      { title: "Whose departures from the standard's text are searched", change },
      options([
        ["", "All"],
        ["none", "None"],
        ["chromium", "Chromium"],
        ["firefox", "Firefox"],
        ["node-20", "Node 20"],
        ["node-26.15", "Node 26.15"],
      ]),
    );
    this.jitter = html("input", { type: "number", min: 0, max: 2 ** 31 - 1, required: true, change });
    this.strict = html("input", { type: "checkbox", title: "Anything may run any time late", change });
    this.progress = html("p", { class: "quiet", role: "status" });

    const check = html("button", { class: "button primary", title: "Ctrl+Enter" }, "Check");
    this.element = html(
      "form",
      { class: "card editor" },
      html("header", {}, html("h2", {}, "Program"), this.cases),
      html("div", { class: "sheet" }, html("div", {}, this.colours, this.text)),
      html(
        "div",
        { class: "settings" },
        field("Host", this.host),
        field("Jitter, ms", this.jitter),
        field("Strict", this.strict),
        field("Quirks", this.quirks),
      ),
      html("footer", {}, field("File", this.name), this.progress, check),
    );
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      onCheck();
    });
    this.text.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onCheck();
    });
  }

  /**
   * A case's claims are made for the default settings.
   * @param {string} path
   * @returns {Order}
   */
  caseOrder(path) {
    const text = this.gallery.get(path) ?? "";
    return {
      name: path || "program.js",
      text,
      host: /@host node/.test(text) ? "node" : "browser",
      jitter: 4,
      quirks: null,
    };
  }

  /** @returns {Order} */
  get order() {
    const { name, text, host, jitter, strict, quirks } = this;
    return {
      name: name.value,
      text: text.value,
      host: host.value,
      jitter: strict.checked ? null : jitter.valueAsNumber,
      quirks: quirks.value || null,
    };
  }

  set order({ name, text, host, jitter, quirks }) {
    [this.name.value, this.text.value, this.host.value, this.quirks.value] = [name, text, host, quirks ?? ""];
    [this.jitter.value, this.strict.checked] = [String(jitter ?? 4), jitter === null];
    this.refresh();
  }

  refresh() {
    this.jitter.disabled = this.strict.checked;
    this.cases.value = this.gallery.has(this.name.value) ? this.name.value : "";
    // The text area is transparent, and this copy beneath it gives it its colours and its size.
    const lines = this.text.value.split("\n");
    const rows = lines
      .slice(0, MOST_COLOURED_LINES)
      .map((line, index) => html("div", { "data-line": index + 1 }, coloured(line), "\n"));
    fill(
      this.colours,
      rows,
      lines.length > MOST_COLOURED_LINES && html("div", {}, lines.slice(MOST_COLOURED_LINES).join("\n"), "\n"),
    );
  }

  /** @param {number} line @param {number} column */
  goTo(line, column) {
    const offset = this.text.value.split("\n", line - 1).reduce((sum, before) => sum + before.length + 1, column - 1);
    this.text.focus();
    this.text.setSelectionRange(offset, offset);
  }
}
