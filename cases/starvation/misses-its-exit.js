// The count has passed 0 and only falls, so the test can never succeed.
// @claim starves
// @claim never "lift-off"
function countDown(left) {
  if (left === 0) console.log("lift-off");
  else Promise.resolve(left - 2).then(countDown);
}
countDown(7);
