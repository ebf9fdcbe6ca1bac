// @claim output "1 2"
const timeout = setTimeout(() => {});
const interval = setInterval(() => {});
clearInterval(interval);
console.log(timeout, interval);
