// @claim output "1", "body", "2", "3", "after", "4"
(async () => {
  for await (const step of ["body"]) console.log(step);
  console.log("after");
})();
(async () => {
  for (const round of [1, 2, 3, 4]) console.log(await round);
})();
