// The controls that stand for the flags of `check`, and for the file's name.

import { fill, html } from "./dom.js";
import { BLANK_DRAFT, HOST_TITLES, QUIRKS_TITLES } from "./link.js";

const MOST_MILLISECONDS = 2 ** 31 - 1;
const MOST_FAULTS = 255;

/** @param {Map<string, string>} titles @param {string} title */
function choiceOf(titles, title) {
  return html(
    "select",
    { title },
    [...titles].map(([value, text]) => new Option(text, value)),
  );
}

/** @param {number} max @param {boolean} required @param {string} title */
function wholeNumber(max, required, title) {
  return html("input", { type: "number", min: 0, max, required, title });
}

/** @param {string} title @param {Node} control @param {Node | null} remark */
function labelled(title, control, remark = null) {
  return html("label", { class: "field" }, html("span", {}, title, remark), control);
}

export class Settings {
  /** @param {() => void} onInput */
  constructor(onInput) {
    this.name = html("input", {
      required: true,
      spellcheck: "false",
      autocapitalize: "off",
      title: "Its extension gives the language: .js, .mjs, .cjs, .ts or .html",
    });
    this.host = choiceOf(HOST_TITLES, "Whose event loop runs it. A @host directive overrules this");
    this.quirks = choiceOf(QUIRKS_TITLES, "Whose departures from the standard's text are searched");
    this.jitter = wholeNumber(MOST_MILLISECONDS, true, "How late a due timer or a queued task may run");
    this.latency = wholeNumber(MOST_MILLISECONDS, false, "How long a response or a file operation may take");
    this.faults = wholeNumber(MOST_FAULTS, true, "How many requests, connections and file operations may fail");
    this.strict = html("input", { type: "checkbox", title: "Anything may run any time late" });
    this.hostRemark = html("b", {});
    /** The user's choice, which a directive may hide. */
    this.chosenHost = BLANK_DRAFT.host;
    this.host.addEventListener("input", () => (this.chosenHost = this.host.value));

    this.nameField = labelled("File", this.name);
    this.element = html(
      "div",
      { class: "settings" },
      labelled("Host", this.host, this.hostRemark),
      labelled("Quirks", this.quirks),
      labelled("Faults", this.faults),
      labelled("Jitter, ms", this.jitter),
      labelled("Latency, ms", this.latency),
      labelled("Strict", this.strict),
    );
    for (const part of [this.element, this.nameField]) part.addEventListener("input", onInput);
  }

  /** @returns {Omit<Draft, "text">} */
  get values() {
    return {
      name: this.name.value,
      host: this.chosenHost,
      jitter: this.strict.checked ? "strict" : this.jitter.value,
      quirks: this.quirks.value,
      latency: this.latency.value,
      faults: this.faults.value,
    };
  }

  set values({ name, host, jitter, quirks, latency, faults }) {
    [this.name.value, this.chosenHost, this.quirks.value] = [name, host, quirks];
    this.strict.checked = jitter === "strict";
    this.jitter.value = this.strict.checked ? BLANK_DRAFT.jitter : jitter;
    [this.latency.value, this.faults.value] = [latency, faults];
  }

  /** What is wrong with them, if anything. */
  get objection() {
    const numbers = Object.entries({ Jitter: this.jitter, Latency: this.latency, Faults: this.faults });
    const [title, input] = numbers.find(([, it]) => it.willValidate && !it.validity.valid) ?? [];
    if (input) return `${title} must be a whole number from 0 to ${Number(input.max).toLocaleString("en")}`;
    return this.name.value ? null : "File needs a name, such as `program.js`";
  }

  /** Shows what is in force: `@host` overrules its control, and the others fill in for theirs. @param {Directed} directed */
  refresh({ host, quirks, latency }) {
    this.jitter.disabled = this.latency.disabled = this.strict.checked;
    this.host.value = host ?? this.chosenHost;
    this.host.disabled = Boolean(host);
    fill(this.hostRemark, host && ", by @host");
    const usual = quirks ? `${QUIRKS_TITLES.get(quirks)}, by @quirks` : QUIRKS_TITLES.get("");
    if (this.quirks.options[0].text !== usual) fill(this.quirks.options[0], usual);
    this.latency.placeholder = latency && !this.strict.checked ? `${latency}, by @latency` : "any";
  }
}
