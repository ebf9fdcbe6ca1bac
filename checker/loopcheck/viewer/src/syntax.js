// Colours for JavaScript and HTML, a line at a time. A slip here changes no meaning.
//
// What is open at the end of a line is its nesting: a string with a character for each open thing, innermost last.
// `*` and `!` are the comments of JavaScript and HTML, a backquote is a template, and `{` is code inside one.
// `p` is a page's text, `<` a tag, `S` a script's start tag, and `s` its code.

import { html } from "./dom.js";

/** @typedef {"comment" | "string" | "number" | "keyword" | ""} Colour */
/** @typedef {[pattern: RegExp, colour: Colour, next?: (nesting: string) => string]} Lexeme */

/** A longer line is minified, and is left plain. */
const LONGEST_COLOURED_LINE = 2000;
const KEYWORDS =
  "async await break case catch class const continue default do else export extends false finally for from function " +
  "if import in let new null of return switch this throw true try typeof undefined var while yield";

/** @param {string} what @returns {(nesting: string) => string} */
const entering = (what) => (nesting) => nesting + what;
/** @param {string} nesting */
const leaving = (nesting) => nesting.slice(0, -1);

/** @type {Lexeme[]} */
const IN_CODE = [
  [/(\/\/|<!--).*/sy, "comment"],
  [/\/\*/y, "comment", entering("*")],
  [/`/y, "string", entering("`")],
  [/(["'])(\\.|(?!\1)[^\\])*\1/sy, "string"],
  // A slash starts a regular expression where it cannot divide.
  [/\/(?<=(^|[(,=:[!&|?{;]|=>|\breturn)\s*\/)(\\.|\[(\\.|[^\]\\])*\]|[^\\/[])+\//y, "string"],
  [/\d[\w.]*/y, "number"],
  [new RegExp(`(?<![^.]\\.|^\\.)(${KEYWORDS.replaceAll(" ", "|")})(?![\\w$])`, "y"), "keyword"],
  [/[\w$]+|\s+/y, ""],
];
/** @type {Lexeme[]} */
const IN_TAG = [[/"[^"]*"|'[^']*'/y, "string"]];

/** What may come next, by the innermost of the nesting. The first that matches counts. @type {Record<string, Lexeme[]>} */
const LEXEMES = {
  "": IN_CODE,
  s: IN_CODE,
  "{": [[/\{/y, "", entering("{")], [/\}/y, "", leaving], ...IN_CODE],
  "*": [
    [/.*?\*\//sy, "comment", leaving],
    [/.+/sy, "comment"],
  ],
  "`": [
    [/`/y, "string", leaving],
    [/\$\{/y, "", entering("{")],
    [/\\.?|[^`\\][^`\\$]*/sy, "string"],
  ],
  p: [
    [/<!--/y, "comment", entering("!")],
    [/<script\b/iy, "keyword", entering("S")],
    [/<\/?[a-z][\w-]*/iy, "keyword", entering("<")],
  ],
  "!": [
    [/.*?-->/sy, "comment", leaving],
    [/.+/sy, "comment"],
  ],
  "<": [[/>/y, "keyword", leaving], ...IN_TAG],
  S: [[/>/y, "keyword", () => "ps"], ...IN_TAG],
};

/** @param {string} file its name */
export function isPageName(file) {
  return /\.html?$/i.test(file);
}

/** The nesting at the start of a file. @param {string} file its name */
export function firstNesting(file) {
  return isPageName(file) ? "p" : "";
}

/**
 * Gives the nesting at the end of a line.
 * @param {string} line @param {string} nesting at its start @param {(text: string, colour: Colour) => void} emit
 */
export function scanLine(line, nesting, emit = () => {}) {
  if (line.length > LONGEST_COLOURED_LINE) {
    emit(line, "");
    return nesting;
  }
  for (let at = 0; at < line.length;) {
    // Its end tag ends a script, whatever is open in it.
    const end = nesting.startsWith("ps") ? line.slice(at).search(/<\/script\b/i) : -1;
    if (end === 0) nesting = "p";
    const part = end > 0 ? line.slice(0, at + end) : line;
    const [pattern, colour = "", next] =
      LEXEMES[nesting.slice(-1)].find(([it]) => Object.assign(it, { lastIndex: at }).test(part)) ?? [];
    const text = line.slice(at, pattern?.lastIndex ?? at + 1);
    emit(text, colour);
    [at, nesting] = [at + text.length, next?.(nesting) ?? nesting];
  }
  return nesting;
}

/** @param {string} line @param {string} nesting at its start */
export function coloured(line, nesting = "") {
  /** @type {{ text: string, colour: Colour }[]} */
  const stretches = [];
  scanLine(line, nesting, (text, colour) => {
    const last = stretches.at(-1);
    if (last?.colour === colour) last.text += text;
    else stretches.push({ text, colour });
  });
  return stretches.map(({ text, colour }) => (colour ? html("span", { class: colour }, text) : text));
}

/**
 * The lines of a file, which may have gaps. After a gap nothing is taken to be open.
 * @param {string} file its name @param {[line: number, text: string][]} lines
 */
export function colouredLines(file, lines) {
  let [nesting, next] = [firstNesting(file), 1];
  return lines.map(([line, text]) => {
    const before = line === next ? nesting : "";
    [nesting, next] = [scanLine(text, before), line + 1];
    return coloured(text, before);
  });
}
