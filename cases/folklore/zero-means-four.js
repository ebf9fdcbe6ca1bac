// Belief: `setTimeout(f, 0)` means 4 ms, or 1 ms.
// In a browser it means 0 until the seventh nested timer (`timer-nesting`). If it meant more, it would have to wait
// for the 1 ms timer that was set before it. Only in Node is it always 1 ms.
// @refuted always "1 ms" before "0 ms"
setTimeout(() => console.log("1 ms"), 1);
setTimeout(() => console.log("0 ms"), 0);
