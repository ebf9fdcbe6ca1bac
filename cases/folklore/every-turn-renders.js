// Belief: Every turn renders: a task, its microtasks, then a frame.
// Rendering is a task, which the browser queues when it likes (`render-is-task`). Any number of turns can pass without one.
// @refuted always "frame" before "second task"
requestAnimationFrame(() => console.log("frame"));
setTimeout(() => console.log("first task"));
setTimeout(() => console.log("second task"));
