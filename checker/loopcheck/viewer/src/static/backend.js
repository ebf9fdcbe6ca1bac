// What server.js is for `loopcheck serve`, in the static playground. A worker stands for that server's child process:
// each check has its own, which ends with it.

const MAX_SECONDS = 10;
/** As `Backstop::behind`. The check's own limit comes first, and gives an undecided report. */
const BACKSTOP_SECONDS = 3 * MAX_SECONDS + 12;
const MOST_ORDER_BYTES = 256 << 10;

const ELSEWHERE = "check this program with `loopcheck check`";
const FAILURES = {
  size: `the playground takes at most 256 KiB; ${ELSEWHERE}`,
  load: "the server does not answer, or has a newer playground: press Check to try again, or reload the page",
  engine: "this browser cannot run the checker, which needs WebAssembly",
  time: `the check was stopped at the playground's limit on time; ${ELSEWHERE}`,
  memory: `the check needs more memory than this browser gives it; ${ELSEWHERE}`,
  stack: `the program nests or recurses too deeply for this browser's stack; ${ELSEWHERE}`,
  crash: `the check crashed, which is a fault of loopcheck's; ${ELSEWHERE}`,
};

/** @type {string | null} */
export const TIME_FLAG = null;

/** The page's policy takes a script's address only as a trusted type, in the browsers that have those. */
function workerAddress() {
  const rules = { createScriptURL: () => new URL("worker.js", import.meta.url).href };
  return (Reflect.get(globalThis, "trustedTypes")?.createPolicy("worker", rules) ?? rules).createScriptURL("");
}
const WORKER = workerAddress();

/** The page compiles it, so that the workers share the code. @type {Promise<WebAssembly.Module | string> | null} */
let compiled = null;

/** The module, or why there is none. */
async function compile() {
  document.body.classList.add("loading");
  // `compileStreaming` would need the host to know the file's type.
  const response = await fetch(new URL("checker.wasm", import.meta.url)).catch(() => null);
  const bytes = response?.ok && (await response.arrayBuffer().catch(() => null));
  document.body.classList.remove("loading");
  if (!bytes) return FAILURES.load;
  try {
    return await WebAssembly.compile(bytes);
  } catch {
    return FAILURES.engine;
  }
}

/** @type {typeof import("../server.js").sendOrder} */
export async function sendOrder(order, signal) {
  if (new Blob([order]).size > MOST_ORDER_BYTES) return { failure: FAILURES.size };
  const module = await (compiled ??= compile());
  if (typeof module === "string") {
    compiled = null;
    return { failure: module };
  }
  if (signal.aborted) return { failure: "" };

  const worker = new Worker(WORKER, { type: "module" });
  let backstop = 0;
  /** @type {import("./module.js").Ending | string} */
  const ending = await new Promise((resolve) => {
    backstop = setTimeout(resolve, 1000 * BACKSTOP_SECONDS, FAILURES.time);
    signal.addEventListener("abort", () => resolve(""));
    worker.addEventListener("message", ({ data }) => resolve(data));
    worker.addEventListener("error", (event) => resolve(event instanceof ErrorEvent ? FAILURES.crash : FAILURES.load));
    worker.postMessage({ module, order, seconds: MAX_SECONDS });
  });
  clearTimeout(backstop);
  worker.terminate();
  if (typeof ending === "string") return { failure: ending };
  if ("output" in ending) return JSON.parse(ending.output);
  if (ending.trap === "crash") console.error(ending.detail);
  return { failure: FAILURES[ending.trap] };
}
