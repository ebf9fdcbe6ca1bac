/* cases/benchmarks/mutex.js. The chain of promises is a queue whose head holds the lock. The next
   client enters in a microtask of the task that releases, so within the same d_step. */
#include "size.h"
chan queue = [N] of { byte };
byte tasks_run[N], inside, remaining = N;

inline enter_if(turn) {
	if
	:: turn -> inside++; assert(inside == 1)
	:: else
	fi
}

inline task(id) {
	tasks_run[id] == 0 || tasks_run[id] == 2 || queue?[id];
	tasks_run[id]++;
	if
	:: tasks_run[id] % 2 -> queue!id; enter_if(len(queue) == 1)
	:: else -> queue?_; inside--; enter_if(len(queue) > 0); remaining = remaining - (tasks_run[id] == 4)
	fi;
	if
	:: remaining == 0 -> printf("outcome done\n")
	:: else
	fi
}

active proctype loop() { end: do ANY(task) od }
