// @host node
// @claim output "plain", "with a signal", "immediate", "zero"
import { setImmediate as immediate, setTimeout as sleep } from "node:timers/promises";

const { signal } = new AbortController();
await Promise.all([
  sleep(5, "plain").then(console.log),
  sleep(5, "with a signal", { signal }).then(console.log),
]);
sleep(0, "zero").then(console.log);
immediate("immediate").then(console.log);
