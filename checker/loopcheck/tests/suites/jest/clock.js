exports.greeting = () => "hello";
exports.later = (value, ms) => new Promise((resolve) => setTimeout(resolve, ms, value));
