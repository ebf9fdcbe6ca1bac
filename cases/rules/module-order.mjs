// _eager.mjs prints "import", and queues a microtask that prints "its microtask".
// @claim output "import", "importer", "its microtask"
import "./_eager.mjs";
console.log("importer");
