// The clock, `Math.random` and `crypto` give what they gave the checker, and the console is watched.

let [lastReading, lastDate, timeOrigin] = [0, 1767268800000, 1767268799970];

/** In a schedule of version 1, `crypto` makes no draws of its own. */
const drawsForCrypto = !plan.schedule.startsWith("1");

function readClock() {
  return (lastReading = given("Clock") ?? lastReading);
}

/** Each element is one draw. @template {ArrayBufferView & { length: number, [index: number]: any }} T @param {T} array */
function fillWithDraws(array) {
  const size = array.byteLength / array.length;
  for (let index = 0; index < array.length; index++) {
    const whole = Math.floor(Math.random() * 256 ** size);
    array[index] = size === 8 ? BigInt(whole) : whole;
  }
  return array;
}

function randomUUID() {
  const hex = Array.from(fillWithDraws(new Uint32Array(4)), (word) => word.toString(16).padStart(8, "0")).join("");
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-a$4-");
}

/** A mark or a measure that would read the engine's clock is told its time. */
function installTimings() {
  const { mark, measure } = performance;
  provide(performance, {
    /** @param {string} name @param {PerformanceMarkOptions} [options] */
    mark: (name, options) => mark.call(performance, name, { ...options, startTime: options?.startTime ?? readClock() }),
    /** @param {string} name @param {string | PerformanceMeasureOptions} [first] @param {string} [last] */
    measure(name, first, last) {
      const options = typeof first === "object" ? { ...first } : { start: first, end: last };
      if (options.start === undefined || options.duration === undefined) options.end ??= readClock();
      return measure.call(performance, name, options);
    },
  });
}

function installReadings() {
  const now = () => (lastDate = given("Date") ?? lastDate);
  replace(Math, "random", (real) => () => given("Random") ?? real());
  if (drawsForCrypto) provide(crypto, { getRandomValues: fillWithDraws, randomUUID });
  provide(performance, { now: readClock });
  Object.defineProperty(performance, "timeOrigin", { get: () => (timeOrigin = given("TimeOrigin") ?? timeOrigin) });
  installTimings();
  provide(Date, { now });
  replace(scope, "Date", (real) => {
    return (real.prototype.constructor = new Proxy(real, {
      apply: () => String(new real(now())),
      construct: (_, values, target) => Reflect.construct(real, values.length > 0 ? values : [now()], target),
    }));
  });
}

/** The methods that must not be the engine's own. @param {(values: unknown[]) => string} format */
function installConsole(format) {
  /** @type {Map<string, number>} */
  const starts = new Map();
  /** @param {unknown} label @param {unknown[]} values */
  const timeLog = (label = "default", ...values) => {
    const start = starts.get(`${label}`);
    if (start !== undefined) console.log("%s", `${label}: ${Math.floor(readClock() - start)}ms`, ...values);
  };
  provide(console, {
    /** @param {unknown} holds @param {unknown[]} values */
    assert(holds, ...values) {
      if (!holds) noteFinding("assertion", `Assertion failed${values.length > 0 ? ": " : ""}${format(values)}`);
    },
    time(label = "default") {
      const now = readClock();
      if (!starts.has(`${label}`)) starts.set(`${label}`, now);
    },
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      starts.delete(`${label}`);
    },
  });
}
