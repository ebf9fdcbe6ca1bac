// Belief: An endless microtask chain overflows the stack.
// Each microtask starts on an empty stack, so nothing is thrown and the page just freezes (`starve-microtask`).
// @refuted possible /RangeError/
// @claim starves
(function again() {
  try {
    queueMicrotask(again);
  } catch (error) {
    console.log(error.name);
  }
})();
