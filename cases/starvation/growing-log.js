// An array and a string that only grow.
// @expect blocking-loop
const history = [];
let text = "";
let ready = false;
setTimeout(() => (ready = true));
while (!ready) {
  history.push({ entry: history.length });
  text += ".";
}
