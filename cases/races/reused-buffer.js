// A write does not copy its buffer, so the next frame can reach the file in place of this one.
// @host node
// @claim possible "AAAA"
// @claim possible "BBBB"
const fs = require("node:fs");

const frame = Buffer.from("AAAA");
fs.writeFile("/tmp/frame", frame, () => console.log(fs.readFileSync("/tmp/frame", "utf8")));
frame.fill("B");
