/* cases/benchmarks/needle.js. */
#include "size.h"
#define WRONG 255
#define combination(k) (k % 2 == 0 -> N / 2 + k / 2 : N / 2 - k / 2 - 1)
unsigned answered : N;
byte matched;

inline task(id) {
	!(answered & (1 << id));
	answered = answered | (1 << id);
	matched = (matched != WRONG && combination(matched) == id -> matched + 1 : WRONG);
	assert(matched != N)
}

active proctype loop() { end: do ANY(task) od }
