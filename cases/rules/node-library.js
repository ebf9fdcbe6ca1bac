// @host node
// @claim possible "has room"
// @claim possible "is full"
const { Writable } = require("node:stream");

const slow = new Writable({ write: (chunk, encoding, done) => setImmediate(done) });
console.log(slow.write("x".repeat(20_000)) ? "has room" : "is full");
