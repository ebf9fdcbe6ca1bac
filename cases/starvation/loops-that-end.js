// Each of these loops is long, and much like the round before it. None is accused.
// @claim never starves
// @claim output "counted", "drained", "walked", "RangeError", "waited", "timer"
setTimeout(() => console.log("timer"), 0);

let count = 0;
while (count < 3_000_000) count++;
console.log("counted");

const work = Array(20_000).fill("job");
while (work.length > 0) work.pop();
console.log("drained");

let node = null;
for (let length = 0; length < 20_000; length++) node = { next: node };
while (node) node = node.next;
console.log("walked");

try {
  for (let text = "x"; ; ) text += text;
} catch (error) {
  console.log(error.name);
}

const end = Date.now() + 200;
while (Date.now() < end);
console.log("waited");
