postMessage("sent first");
throw new Error("lost");
