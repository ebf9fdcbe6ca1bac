// How an order reaches `loopcheck serve`. In the static playground, static/backend.js takes this file's place.

/** What gives a check more time, if anything does. @type {string | null} */
export const TIME_FLAG = "`loopcheck serve --max-time`";

/**
 * To abort the signal ends the check's process.
 * @param {string} order JSON @param {AbortSignal} signal
 * @returns {Promise<Answer | { failure: string }>} or why there is none
 */
export async function sendOrder(order, signal) {
  try {
    const response = await fetch("/check", { method: "POST", body: order, signal });
    return response.ok ? await response.json() : { failure: await response.text() };
  } catch {
    return { failure: "the server does not answer: start `loopcheck serve` again, and then press Check" };
  }
}
