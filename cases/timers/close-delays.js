// The standard orders two timers only if the one set first has no longer a delay.
// @claim always "first at 1" before "second at 1"
// @refuted always "at 0" before "first at 1"
setTimeout(() => console.log("first at 1"), 1);
setTimeout(() => console.log("second at 1"), 1);
setTimeout(() => console.log("at 0"), 0);
