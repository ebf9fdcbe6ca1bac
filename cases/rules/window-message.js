// @claim output "before"
onmessage = (event) => console.log(event.data.state);
const data = { state: "before" };
postMessage(data);
data.state = "after";
