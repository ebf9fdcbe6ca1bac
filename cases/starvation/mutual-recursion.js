// Two functions hand a count back and forth.
// @expect microtask-starvation
// @claim never "timer"
const ping = async (count) => { await null; pong(count + 1); };
const pong = (count) => queueMicrotask(() => ping(count + 1));
setTimeout(() => console.log("timer"));
ping(0);
