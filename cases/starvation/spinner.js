// The counter picks the glyph, so it steers. But only its remainder does, and that comes round again.
// @claim starves
// @claim never "stopped"
const glyphs = ["|", "/", "-"];
let frames = 0;
let isRunning = true;
setTimeout(() => (isRunning = false), 50);
while (isRunning) document.title = await glyphs[frames++ % glyphs.length];
console.log("stopped");
