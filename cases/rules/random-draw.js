// @claim possible "b"
console.log(["a", "b", "c"][Math.floor(Math.random() * 3)]);
