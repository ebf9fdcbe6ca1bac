const items = new Map();
onmessage = ({ ports: [port] }) => {
  port.onmessage = ({ data: [verb, key, value], ports: [reply] }) => {
    if (verb === "set") items.set(key, value);
    reply.postMessage(items.get(key));
    reply.close();
  };
};
