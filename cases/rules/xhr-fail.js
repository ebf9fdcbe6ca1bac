// @respond /data error
// @claim output "state 4 status 0", "error", "loadend"
const xhr = new XMLHttpRequest();
xhr.open("GET", "/data");
xhr.onreadystatechange = () => console.log("state", xhr.readyState, "status", xhr.status);
xhr.onload = xhr.onerror = xhr.onloadend = (event) => console.log(event.type);
xhr.send();
