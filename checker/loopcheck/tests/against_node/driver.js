// Runs each program of the JSON array on standard input, and prints an array of the lines that each one logged.

process.on("unhandledRejection", () => {});

(async () => {
    const outputs = [];
    for (const program of JSON.parse(require("node:fs").readFileSync(0, "utf8"))) {
        const lines = [];
        new Function("console", program)({ log: line => lines.push(line) });
        await new Promise(setImmediate);
        outputs.push(lines);
    }
    console.log(JSON.stringify(outputs));
})();
