// @claim output "a", "b", "c"
onmessage = (event) => console.log(event.data);
for (const letter of "abc") postMessage(letter);
