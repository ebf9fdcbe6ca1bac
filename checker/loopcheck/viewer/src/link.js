// A program and its settings as a link's fragment, which a browser never sends to a server.

const LINK_VERSION = "1";

/** @param {Order} order */
export function toFragment({ name, text, host, jitter, quirks }) {
  const settings = { v: LINK_VERSION, name, host, jitter: String(jitter ?? "strict"), ...(quirks && { quirks }) };
  return `#${new URLSearchParams({ ...settings, code: text })}`;
}

/**
 * @param {string} fragment
 * @returns {Order | string} or else what is wrong with it
 */
export function fromFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  const [version, text, quirks] = [fields.get("v"), fields.get("code"), fields.get("quirks")];
  const [host, jitter] = [fields.get("host") ?? "browser", fields.get("jitter") ?? "4"];
  if (version !== null && version !== LINK_VERSION) {
    return `this link is of version ${version}, and this loopcheck reads only version ${LINK_VERSION}`;
  }
  const isValid =
    /^(browser|node)$/.test(host) &&
    /^(\d+|strict)$/.test(jitter) &&
    /^(none|chromium|firefox|node-20|node-26\.15|)$/.test(quirks ?? "");
  if (version === null || text === null || !isValid) return "this link is damaged, or is not the playground's";
  return {
    name: fields.get("name") || "program.js",
    text,
    host,
    jitter: jitter === "strict" ? null : Number(jitter),
    quirks: quirks || null,
  };
}
