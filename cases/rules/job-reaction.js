// @claim output "a1", "b1", "a2", "b2"
for (const name of "ab") {
  Promise.resolve().then(() => console.log(name + 1)).then(() => console.log(name + 2));
}
