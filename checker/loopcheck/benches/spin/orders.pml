/* cases/benchmarks/orders.js. A printed line labels a transition and stays out of the state. */
#include "size.h"
unsigned answered : N;

inline task(id) {
	!(answered & (1 << id));
	answered = answered | (1 << id);
	printf("item %d\n", id)
}

active proctype loop() { end: do ANY(task) od }
