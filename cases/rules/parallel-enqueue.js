// @claim possible "response" before "0 ms"
// @claim possible "a minute" before "response"
fetch("/data").then(() => console.log("response"));
setTimeout(() => console.log("0 ms"), 0);
setTimeout(() => console.log("a minute"), 60_000);
