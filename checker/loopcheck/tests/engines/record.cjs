// Loaded into Node ahead of a program. It writes each line of the outcome to descriptor 3, as JSON.

const { writeSync } = require("node:fs");
const { format } = require("node:util");

const record = (...values) => void writeSync(3, `${JSON.stringify(format(...values))}\n`);
for (const method of ["log", "info", "warn", "error", "debug"]) {
  const print = console[method];
  // Node's own printing still runs, since its first line takes long enough to change the order.
  console[method] = (...values) => (record(...values), print(...values));
}
console.assert = () => {};
process.on("uncaughtExceptionMonitor", (error, origin) => {
  if (origin === "uncaughtException" && process.listenerCount(origin) === 0) record(`Uncaught ${error}`);
});
