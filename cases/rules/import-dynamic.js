// @claim possible "import" before "timer"
// @claim possible "timer" before "import"
import("./_eager.mjs");
setTimeout(() => console.log("timer"));
