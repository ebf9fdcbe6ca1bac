// @host node
// @claim possible "imported" before "immediate"
// @claim possible "immediate" before "imported"
setImmediate(() => console.log("immediate"));
import("./_node-esm-phase.mjs").then(() => console.log("imported"));
