// Belief: A shorter timer fires first.
// The standard promises only that a timer waits for those that were set earlier with no longer a delay (`timer-order`).
// @refuted always "1 ms" before "2 ms"
setTimeout(() => console.log("2 ms"), 2);
setTimeout(() => console.log("1 ms"), 1);
