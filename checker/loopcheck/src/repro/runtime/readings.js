// The clock and `Math.random` give what they gave the checker, and the console is watched.

const TIME_ORIGIN = 1767268799970;
let lastReading = 0;

function readClock() {
  return (lastReading = given("Clock") ?? lastReading);
}

function installReadings() {
  const now = () => TIME_ORIGIN + Math.floor(readClock());
  replace(Math, "random", (real) => () => given("Random") ?? real());
  provide(performance, { now: readClock, timeOrigin: TIME_ORIGIN });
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
    if (start !== undefined) console.log("%s", `${label}: ${Math.floor(readClock()) - start}ms`, ...values);
  };
  provide(console, {
    /** @param {unknown} holds @param {unknown[]} values */
    assert(holds, ...values) {
      if (!holds) noteFinding("assertion", `Assertion failed${values.length > 0 ? ": " : ""}${format(values)}`);
    },
    time(label = "default") {
      const now = Math.floor(readClock());
      if (!starts.has(`${label}`)) starts.set(`${label}`, now);
    },
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      starts.delete(`${label}`);
    },
  });
}
