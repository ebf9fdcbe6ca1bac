// The programs that the user has edited, which outlast their tabs.
//
// A draft is stored as its time and its link, under the link's checksum. So no tab writes over another's draft: an edit
// stores a new one, and then deletes the one that it came from.

import { commonEnds } from "./edits.js";
import { fromFragment, sumOfLink } from "./link.js";
import { BrowserStore } from "./storage.js";

const MOST_DRAFTS = 50;
/** To take away so few characters is to edit a program, however short that is. */
const SMALL_LOSS = 12;

/** Whether most of a text is gone, as when another is pasted over it. @param {string} before @param {string} after */
function isReplaced(before, after) {
  const [start, end] = commonEnds(before, after);
  return before.length - start - end > Math.max(before.length / 2, SMALL_LOSS);
}

export class Drafts {
  constructor() {
    this.store = new BrowserStore("localStorage", "draft");
    /** The one that this tab shows. @type {{ link: string, text: string } | null} */
    this.present = null;
    /** Since they were last listed. */
    this.haveChangedElsewhere = false;
    this.store.watch((key) => {
      this.haveChangedElsewhere = true;
      // Another tab may have had the same one, and edited it.
      const link = this.present?.link;
      if (link && sumOfLink(link) === key && this.store.get(key) === null) this.put(link);
    });
  }

  /** @param {string} link */
  put(link) {
    return this.store.set(sumOfLink(link), Date.now() + link);
  }

  /** Another program is shown, and the last one stays as it is. @param {string} link @param {string} text */
  arrive(link, text) {
    this.present = this.store.get(sumOfLink(link)) === null ? null : { link, text };
  }

  /**
   * Says whether the program is safe.
   * @param {string} link @param {string} text @param {boolean} isOwn whether it has anything of the user's
   */
  revise(link, text, isOwn) {
    if (isOwn && !this.put(link)) return false;
    const { present } = this;
    if (present && present.link !== link && !isReplaced(present.text, text)) this.store.delete(sumOfLink(present.link));
    this.present = isOwn ? { link, text } : null;
    return true;
  }

  /** The latest first. Those beyond the limit are deleted. @returns {StoredDraft[]} */
  list() {
    this.haveChangedElsewhere = false;
    const all = this.store.keys().flatMap((key) => {
      const stored = this.store.get(key) ?? "";
      const [time, { draft, fault }] = [parseInt(stored), fromFragment(stored.replace(/^\d+/, ""))];
      return fault || !time ? [] : [{ key, time, draft }];
    });
    all.sort((one, other) => other.time - one.time);
    all.splice(MOST_DRAFTS).forEach(({ key }) => this.store.delete(key));
    return all;
  }
}
