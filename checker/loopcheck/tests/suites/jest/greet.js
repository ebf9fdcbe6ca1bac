const { greeting } = require("./clock");
exports.greet = (name) => `${greeting()}, ${name}`;
