// All that the page asks of the checker: the gallery's cases, and the check of a program.

import { embedded } from "./dom.js";
import { sendOrder } from "./server.js";

/** Each case's text by its path. @returns {Map<string, string>} */
export function galleryCases() {
  return new Map(embedded());
}

/**
 * To abort the signal ends the check.
 * @param {Draft} draft whose settings are valid @param {AbortSignal} signal
 * @returns {Promise<Answer | { failure: string }>} or why there is none
 */
export function askChecker({ name, text, host, jitter, quirks, latency, faults }, signal) {
  const isStrict = jitter === "strict";
  const body = JSON.stringify({
    name: name.toWellFormed(),
    text: text.toWellFormed(),
    host,
    jitter: isStrict ? null : Number(jitter),
    quirks: quirks || null,
    latency: latency && !isStrict ? Number(latency) : null,
    faults: Number(faults),
  });
  return sendOrder(body, signal);
}
