// One call of the WebAssembly module. checker/site/src/lib.rs is the other side.

/** @typedef {{ output: string } | { trap: "stack" | "memory" | "crash", detail: string }} Ending */

/**
 * Each call has an instance of its own. Nothing in the module can catch a trap, so none becomes part of an answer.
 * @param {WebAssembly.Module} module @param {string} name of an export @param {string} text @param {number[]} numbers
 * @returns {Ending}
 */
export function callModule(module, name, text = "", ...numbers) {
  const input = new TextEncoder().encode(text);
  let [output, lacksMemory] = ["", false];
  /** @type {WebAssembly.Exports} */
  let exports = {};
  const bytes = (/** @type {number} */ start, /** @type {number} */ length) =>
    new Uint8Array(/** @type {WebAssembly.Memory} */ (exports.memory).buffer, start, length);
  const page = {
    milliseconds: () => performance.now(),
    input_length: () => input.length,
    read_input: (/** @type {number} */ start) => bytes(start, input.length).set(input),
    write_output: (/** @type {number} */ start, /** @type {number} */ length) =>
      void (output = new TextDecoder().decode(bytes(start, length))),
    note_lack_of_memory: () => void (lacksMemory = true),
  };
  try {
    ({ exports } = new WebAssembly.Instance(module, { page }));
    /** @type {Function} */ (exports[name])(...numbers);
    return { output };
  } catch (error) {
    // Firefox has an `InternalError` for both. The others throw a `RangeError`.
    const isOutOfRoom = error instanceof RangeError || /** @type {Error} */ (error).name === "InternalError";
    const trap = lacksMemory || (isOutOfRoom && !exports.memory) ? "memory" : isOutOfRoom ? "stack" : "crash";
    return { trap, detail: output || String(error) };
  }
}
