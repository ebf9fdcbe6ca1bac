/* cases/benchmarks/counter.js. next[id] is 0 before the read, then the value to write, then DONE:
   a finished worker keeps nothing, as its frame is freed. */
#include "size.h"
#define DONE 255
byte counter, next[N], remaining = N;

inline task(id) {
	next[id] != DONE;
	if
	:: next[id] == 0 -> next[id] = counter + 1
	:: else -> counter = next[id]; next[id] = DONE; remaining--
	fi;
	if
	:: remaining == 0 -> printf("outcome %d\n", counter)
	:: else
	fi
}

active proctype loop() { end: do ANY(task) od }
