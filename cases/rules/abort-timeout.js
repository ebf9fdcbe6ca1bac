// Two signals with one delay are aborted in order, but a timer with that delay may come first or last.
// @claim always "first signal" before "second signal"
// @claim possible "timer" before "first signal"
// @claim possible "second signal" before "timer"
AbortSignal.timeout(10).onabort = () => console.log("first signal");
AbortSignal.timeout(10).onabort = () => console.log("second signal");
setTimeout(() => console.log("timer"), 10);
