// @claim output "1", "2", "3"
Promise.resolve().then(() => console.log(1));
queueMicrotask(() => console.log(2));
Promise.resolve().then(() => console.log(3));
