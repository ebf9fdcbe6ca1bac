// A combination lock: the assertion fails on exactly one of the N! orders of the responses.
// @expect assertion
const N = 3;

// The combination starts in the middle and zigzags outwards, so that neither a search
// that prefers old requests nor one that prefers new ones meets it early.
function combination(k) {
  return k % 2 === 0 ? (N >> 1) + (k >> 1) : (N >> 1) - (k >> 1) - 1;
}

let matched = 0; // -1 after the first wrong pin

for (let id = 0; id < N; id++) {
  fetch(`/pin/${id}`).then(() => {
    matched = matched >= 0 && combination(matched) === id ? matched + 1 : -1;
    console.assert(matched < N, "the lock opened");
  });
}
