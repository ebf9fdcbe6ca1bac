// The address and the tab's history. Each program that is opened has an entry, so Back and Forward go between them.
//
// Browsers limit how often an address may change, so it lags behind typing. An entry's link is therefore also put into
// the tab's storage at once, where a reload, Back and Forward find it.

import { BrowserStore } from "./storage.js";

const ADDRESS_DELAY = 300;
/** Firefox takes an address of 1 MiB. Any program that can be checked has a shorter link. */
const LONGEST_FRAGMENT = 1_000_000;

/** @returns {string | undefined} */
function presentEntry() {
  return history.state?.entry;
}

function newEntry() {
  return { entry: crypto.getRandomValues(new Uint32Array(2)).join("-") };
}

/** A browser may throw if it is asked too often. @param {() => void} change */
function tryHistory(change) {
  try {
    change();
  } catch {
    // The link is in storage, and `flush` tries again.
  }
}

export class Address {
  /** @param {() => void} onMove is told when the user has gone to another entry */
  constructor(onMove) {
    this.links = new BrowserStore("sessionStorage", "entry");
    /** The fragment that the address does not have yet. @type {string | null} */
    this.late = null;
    this.timer = 0;
    // A reload loses its entry's state if the address changes while the page is on its way.
    const tab = (this.tab = new BrowserStore("sessionStorage", "tab"));
    const [loading] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    if (loading?.type === "reload" && !presentEntry()) history.replaceState({ entry: tab.get("entry") }, "");
    addEventListener("popstate", onMove);
    // The user may be about to copy the address.
    addEventListener("blur", () => this.flush());
  }

  /** The fragment of the entry at which the page has arrived. */
  read() {
    this.late = null;
    if (!presentEntry()) tryHistory(() => history.replaceState(newEntry(), ""));
    const stored = this.links.get(presentEntry() ?? "");
    if (stored) this.keep(stored);
    return stored ?? location.hash;
  }

  /** @param {string} fragment */
  keep(fragment) {
    // The start of a link that is too long opens as one that was cut, and so is never taken for the program.
    this.late = fragment.length > LONGEST_FRAGMENT ? fragment.slice(0, fragment.indexOf("&code=")) : fragment;
    this.flushSoon();
    const entry = presentEntry();
    if (entry && this.tab.set("entry", entry) && this.links.set(entry, fragment)) return;
    this.links.delete(entry ?? "");
    this.flush();
  }

  flushSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), ADDRESS_DELAY);
  }

  flush() {
    const { late } = this;
    if (late === null) return;
    tryHistory(() => history.replaceState(history.state, "", late));
    if (location.hash === late) this.late = null;
    else this.flushSoon();
  }

  /** Starts a new entry. @param {string} fragment */
  push(fragment) {
    this.flush();
    const entry = presentEntry() ?? "";
    if (this.links.get(entry) === location.hash) this.links.delete(entry);
    tryHistory(() => history.pushState(newEntry(), ""));
    this.keep(fragment);
  }
}
