// @server ./_pusher.mjs
// @claim output "event 1", "reconnecting", "event 2", "reconnecting", "closed"
const source = new EventSource("/events");
source.onmessage = ({ data }) => console.log(data);
source.onerror = () => console.log(source.readyState === EventSource.CLOSED ? "closed" : "reconnecting");
