// Belief: In Node, a timer that was set earlier with a shorter delay fires first.
// Node keeps a list for each delay, and runs all that is due in one list before it turns to the next
// (`node-timer-pass`). Here the 15 ms list is due first, and takes its later timer along.
// @host node
// @refuted always "10 ms" before "15 ms, set later"
setTimeout(() => {}, 15);
const start = Date.now();
while (Date.now() - start < 10);
setTimeout(() => console.log("10 ms"), 10);
setTimeout(() => console.log("15 ms, set later"), 15);
while (Date.now() - start < 40);
