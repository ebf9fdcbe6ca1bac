// @claim output "older", "newer"
const join = (label) => Object.assign(new BroadcastChannel("news"), { onmessage: () => console.log(label) });
const [older, sender, closed, newer] = ["older", "sender", "closed", "newer"].map(join);
sender.postMessage("hello");
closed.close();
