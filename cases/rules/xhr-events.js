// @claim always "loadstart" before "sent"
// @claim always "state 4" before "microtask"
// @claim always "microtask" before "load"
// @claim possible output "state 1", "loadstart", "sent", "state 2", "state 3", "state 4", "microtask", "load"
const xhr = new XMLHttpRequest();
xhr.onreadystatechange = () => {
  console.log("state", xhr.readyState);
  if (xhr.readyState === 4) queueMicrotask(() => console.log("microtask"));
};
xhr.onloadstart = xhr.onload = (event) => console.log(event.type);
xhr.open("GET", "/data");
xhr.send();
console.log("sent");
