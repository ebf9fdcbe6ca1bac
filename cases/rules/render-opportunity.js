// @claim possible "frame" before "0 ms"
// @claim possible "100 ms" before "frame"
requestAnimationFrame(() => console.log("frame"));
setTimeout(() => console.log("0 ms"), 0);
setTimeout(() => console.log("100 ms"), 100);
