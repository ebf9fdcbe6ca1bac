// A program and its settings as a link's fragment, which a browser never sends to a server.
//
// Version 2 ends in a checksum, so a link that has been cut anywhere can be told. Version 1 has none.

const LINK_VERSION = "2";
const SUM_DIGITS = 8;

/** @type {Draft} */
export const BLANK_DRAFT = {
  name: "program.js",
  text: "",
  host: "browser",
  jitter: "4",
  quirks: "",
  latency: "",
  faults: "0",
};
export const HOST_TITLES = new Map([
  ["browser", "Browser"],
  ["node", "Node"],
]);
export const QUIRKS_TITLES = new Map([
  ["", "All"],
  ["none", "None"],
  ["chromium", "Chromium"],
  ["firefox", "Firefox"],
  ["node-20", "Node 20"],
  ["node-26.15", "Node 26.15"],
]);

const LINK_IS_CUT = "this link was cut short: ask for it again, or for the program as a file";
const LINK_IS_DAMAGED = "this link is damaged, or is not the playground's";

/** A case's claims are made for the default settings. @param {string} name @param {string} text @returns {Draft} */
export function draftOfCase(name, text) {
  return { ...BLANK_DRAFT, name, text, host: /@host node/.test(text) ? "node" : "browser" };
}

/** @param {Draft} one @param {Draft} other */
export function isSameDraft(one, other) {
  return Object.entries(one).every(([key, value]) => other[/** @type {keyof Draft} */ (key)] === value);
}

/** FNV-1a of 32 bits. @param {string} ascii */
function linkSum(ascii) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < ascii.length; index++) hash = Math.imul(hash ^ ascii.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(SUM_DIGITS, "0");
}

/** What tells this link of the present version from others. @param {string} fragment */
export function sumOfLink(fragment) {
  return fragment.slice(-SUM_DIGITS);
}

/** @param {Draft} draft */
export function toFragment({ name, text, host, jitter, quirks, latency, faults }) {
  const rare = { ...(quirks && { quirks }), ...(latency && { latency }), ...(faults !== "0" && { faults }) };
  const fields = String(new URLSearchParams({ v: LINK_VERSION, name, host, jitter, ...rare, code: text }));
  return `#${fields}&sum=${linkSum(fields)}`;
}

/** Whether it ends inside an escape, or inside the escapes of one character. @param {string} fragment */
function endsMidCharacter(fragment) {
  return /(%[\dA-F]?|%[C-F].|%[EF].%[89AB].|%F.(%[89AB].){2})$/i.test(fragment.slice(-9));
}

/** @param {string} fragment @returns {Arrival} */
export function fromFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  const version = fields.get("v");
  if (version && version !== "1" && version !== LINK_VERSION) {
    const fault = `this link is of version ${version}, and this loopcheck reads only up to version ${LINK_VERSION}`;
    return { draft: BLANK_DRAFT, fault };
  }
  const read = (/** @type {keyof Draft} */ key) => fields.get(key) ?? BLANK_DRAFT[key];
  const [host, jitter, quirks, text] = [read("host"), read("jitter"), read("quirks"), fields.get("code") ?? ""];
  const isKnown = version !== null && HOST_TITLES.has(host) && QUIRKS_TITLES.has(quirks);
  const draft = { ...BLANK_DRAFT, name: read("name"), text, ...(isKnown && { host, jitter, quirks }) };
  if (version !== null && !fields.has("code")) return { draft, fault: LINK_IS_CUT };
  if (!isKnown) return { draft, fault: LINK_IS_DAMAGED };

  if (version === "1") {
    if (!/^(\d+|strict)$/.test(jitter)) return { draft, fault: LINK_IS_DAMAGED };
    if (endsMidCharacter(fragment)) return { draft, fault: LINK_IS_CUT };
    return { draft: { ...draft, name: draft.name || BLANK_DRAFT.name }, mayBeCut: true };
  }
  // A link is often pasted with the bracket or the full stop that came after it, or with other escapes than ours.
  const sum = (fields.get("sum") ?? "").slice(0, SUM_DIGITS);
  fields.delete("sum");
  const whole = { ...draft, latency: read("latency"), faults: read("faults") };
  if (sum.length < SUM_DIGITS) return { draft: whole, fault: LINK_IS_CUT };
  return sum === linkSum(String(fields)) ? { draft: whole } : { draft: whole, fault: LINK_IS_DAMAGED };
}
