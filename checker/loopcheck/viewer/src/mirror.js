// The copy of the text that lies beneath the transparent text area, and gives it its colours, line numbers and size.
//
// An edit replaces only the rows that it changes, and only the rows in view are coloured.
// So typing stays quick in a long text.

import { fill, html } from "./dom.js";
import { commonEnds } from "./edits.js";
import { coloured, scanLine } from "./syntax.js";

/** So many rows beyond the edges are coloured too, since scrolling does not wait for the page. */
const SPARE_ROWS = 30;

export class Mirror {
  /** @param {HTMLElement} box which scrolls it */
  constructor(box) {
    this.box = box;
    this.element = html("div", { class: "colours", "aria-hidden": "true" });
    this.text = "";
    /** @type {string[]} */
    this.lines = [];
    /** The nesting at the start of each line, as far as it has been needed. */
    this.nestings = [""];
    /** The nesting in which each row was coloured. @type {WeakMap<Element, string>} */
    this.painted = new WeakMap();
    box.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(box);
  }

  /** @param {number} index */
  row(index) {
    return /** @type {HTMLElement} */ (this.element.children[index]);
  }

  /** @param {string} text @param {string} nesting at its start */
  show(text, nesting) {
    const lines = text.split("\n");
    const [start, end] = commonEnds(this.lines, lines);
    const changed = new Range();
    changed.setStart(this.element, start);
    changed.setEnd(this.element, this.lines.length - end);
    changed.deleteContents();
    const rows = new DocumentFragment();
    for (const line of lines.slice(start, lines.length - end)) rows.append(html("div", {}, `${line}\n`));
    this.element.insertBefore(rows, this.row(start) ?? null);
    this.element.querySelector(".faulty")?.removeAttribute("class");
    [this.text, this.lines] = [text, lines];
    this.nestings = nesting === this.nestings[0] ? this.nestings.slice(0, start + 1) : [nesting];
    this.paint();
  }

  /** The row at a distance from the top. @param {number} height */
  rowAt(height) {
    let [low, high] = [0, this.lines.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.row(middle).offsetTop <= height) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  paint() {
    const { box, lines, nestings, painted } = this;
    if (!box.isConnected) return;
    const first = Math.max(this.rowAt(box.scrollTop) - SPARE_ROWS, 0);
    const last = Math.min(this.rowAt(box.scrollTop + box.clientHeight) + SPARE_ROWS, lines.length - 1);
    for (let index = nestings.length - 1; index < last; index++) nestings.push(scanLine(lines[index], nestings[index]));
    for (let index = first; index <= last; index++) {
      const [row, number] = [this.row(index), String(index + 1)];
      if (row.dataset.line !== number) row.dataset.line = number;
      if (painted.get(row) !== nestings[index]) fill(row, coloured(lines[index], nestings[index]), "\n");
      painted.set(row, nestings[index]);
    }
  }

  /**
   * Scrolls the box, and the page, to a place in the text. Gives its row.
   * @param {number} offset @param {ScrollLogicalPosition} block
   */
  scrollTo(offset, block) {
    let index = 0;
    for (; offset > this.lines[index].length; index++) offset -= this.lines[index].length + 1;
    const [row, line, marker] = [this.row(index), this.lines[index], html("span", { class: "caret" })];
    fill(row, line.slice(0, offset), marker, line.slice(offset), "\n");
    marker.scrollIntoView({ block });
    this.painted.delete(row);
    this.paint();
    return row;
  }
}
