// @claim possible "signal" before "timer"
setTimeout(() => console.log("timer"), 10);
AbortSignal.timeout(10).onabort = () => console.log("signal");
