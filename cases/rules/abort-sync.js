// @claim output "listener", "abort() returned"
const controller = new AbortController();
controller.signal.onabort = () => console.log("listener");
controller.abort();
console.log("abort() returned");
