// `require` returns within the task that calls it. `import()` fetches, so a timer may run before it is done.
//
// @claim always "required" before "timer"
// @claim possible "imported" before "timer"
// @claim possible "timer" before "imported"

setTimeout(() => console.log("timer"));
import("./_semaphore.ts").then(() => console.log("imported"));
require("./_session.cjs");
console.log("required");
