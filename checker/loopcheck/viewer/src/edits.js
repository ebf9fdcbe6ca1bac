// What the editor's keys do to a text. Each takes the text and its selection, and says what to replace.

/** @typedef {{ from: number, to: number, text: string, selection?: [start: number, end: number] }} TextEdit */

const INDENT_WIDTH = 2;
/** @type {Record<string, string>} */
const CLOSERS = { "{": "}", "[": "]", "(": ")" };

/**
 * How many items two sequences share at their start, and then at their end.
 * @param {ArrayLike<string>} one @param {ArrayLike<string>} other
 */
export function commonEnds(one, other) {
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one[start] === other[start]) start++;
  while (start + end < most && one[one.length - 1 - end] === other[other.length - 1 - end]) end++;
  return [start, end];
}

/** @param {string} text @param {number} offset */
function startOfLine(text, offset) {
  return offset && text.lastIndexOf("\n", offset - 1) + 1;
}

/** One level, in the kind of white space that the line has. @param {string} line */
function levelFor(line) {
  return line.startsWith("\t") ? "\t" : " ".repeat(INDENT_WIDTH);
}

/** @param {string} line */
function outdented(line) {
  return line.replace(new RegExp(`^(\t| {1,${INDENT_WIDTH}})`), "");
}

/**
 * Enter keeps the indent, and adds a level after an opening bracket.
 * @param {string} text @param {number} from @param {number} to @returns {TextEdit}
 */
export function lineBreak(text, from, to) {
  const before = text.slice(startOfLine(text, from), from);
  const [indent] = /^[ \t]*/.exec(before) ?? [""];
  const closer = CLOSERS[before.trimEnd().slice(-1)];
  const first = `\n${indent}${closer ? levelFor(indent) : ""}`;
  const caret = from + first.length;
  return { from, to, text: closer && text[to] === closer ? `${first}\n${indent}` : first, selection: [caret, caret] };
}

/**
 * A closing bracket that starts a line goes back to the indent of the line that opened it.
 * @param {string} text @param {number} from @param {number} to @param {string} typed @returns {TextEdit | null}
 */
export function closingBracket(text, from, to, typed) {
  const start = startOfLine(text, from);
  if (!Object.values(CLOSERS).includes(typed) || !/^[ \t]+$/.test(text.slice(start, from))) return null;
  for (let [at, depth] = [start - 1, 1]; at >= 0; at--) {
    depth += Number(text[at] === typed) - Number(CLOSERS[text[at]] === typed);
    if (depth > 0) continue;
    const [indent] = /^[ \t]*/.exec(text.slice(startOfLine(text, at), at)) ?? [""];
    return { from: start, to, text: indent + typed };
  }
  return null;
}

/**
 * Tab and Shift+Tab move each line that has a part of the selection. Tab with nothing selected goes to the next stop.
 * @param {string} text @param {number} start @param {number} end @param {boolean} isBack @returns {TextEdit}
 */
export function tabbed(text, start, end, isBack) {
  const from = startOfLine(text, start);
  if (start === end && !isBack) {
    const level = levelFor(text.slice(from, start));
    return { from: start, to: end, text: level.slice((start - from) % level.length) };
  }
  const to = `${text}\n`.indexOf("\n", Math.max(start, end - 1));
  const lines = text.slice(from, to).split("\n");
  const moved = lines.map((line) => (isBack ? outdented(line) : line && levelFor(line) + line));
  const [block, firstShift] = [moved.join("\n"), moved[0].length - lines[0].length];
  const newStart = start === from ? from : Math.max(from, start + firstShift);
  return { from, to, text: block, selection: [newStart, Math.max(newStart, end + block.length - (to - from))] };
}
