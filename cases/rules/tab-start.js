// @tabs 2
// @claim possible "hello"
// @refuted eventually "hello"
const channel = new BroadcastChannel("lobby");
channel.onmessage = ({ data }) => console.log(data);
channel.postMessage("hello");
