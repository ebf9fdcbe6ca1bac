// What the page keeps in the browser, which may be full or may refuse to keep anything.

/** The number is the version of all that is kept. What another version has stored is neither read nor removed. */
const STORAGE_PREFIX = "loopcheck.1.";

export class BrowserStore {
  /** @param {"localStorage" | "sessionStorage"} area @param {string} topic */
  constructor(area, topic) {
    this.area = area;
    this.prefix = `${STORAGE_PREFIX}${topic}.`;
  }

  /**
   * @template T
   * @param {(storage: Storage) => T} use
   * @returns {T | null} `null` if the browser refuses
   */
  attempt(use) {
    try {
      return use(window[this.area]);
    } catch {
      return null;
    }
  }

  /** @param {string} key */
  get(key) {
    return this.attempt((storage) => storage.getItem(this.prefix + key));
  }

  /** Says whether it could. @param {string} key @param {string} value */
  set(key, value) {
    return this.attempt((storage) => storage.setItem(this.prefix + key, value)) !== null;
  }

  /** @param {string} key */
  delete(key) {
    this.attempt((storage) => storage.removeItem(this.prefix + key));
  }

  keys() {
    const all = this.attempt(Object.keys) ?? [];
    return all.filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }

  /** @param {(key: string) => void} onChange is told what another tab has set or deleted */
  watch(onChange) {
    addEventListener("storage", ({ key }) => key?.startsWith(this.prefix) && onChange(key.slice(this.prefix.length)));
  }
}
