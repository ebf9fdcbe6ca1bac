// @host node
// @claim possible output "a", "b", "immediate"
// @claim possible output "b", "a", "immediate"
setImmediate(() => console.log("immediate"));
for (const name of ["a", "b"]) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => {
    console.log(data);
    port1.close();
  };
  port2.postMessage(name);
}
