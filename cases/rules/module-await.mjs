// _slow.mjs awaits a timer, and then prints "slow".
// @claim output "import", "its microtask", "slow", "importer"
import "./_slow.mjs";
import "./_eager.mjs";
console.log("importer");
