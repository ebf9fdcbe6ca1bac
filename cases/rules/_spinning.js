postMessage("started");
while (true);
