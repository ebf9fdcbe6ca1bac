/* cases/benchmarks/independent.js. A worker's object is local, so SPIN's partial-order reduction
   applies to every task but its last, which counts Promise.all down. */
#include "size.h"
byte remaining = N;
byte totals[N];
hidden byte i;

active [N] proctype worker() {
	byte total;
	total = total + 1;
	total = total + 2;
	d_step {
		totals[_pid] = total + 3; total = 0;
		remaining--;
		if
		:: remaining == 0 -> for (i : 0 .. N - 1) { assert(totals[i] == 6) }; printf("outcome done\n")
		:: else
		fi
	}
end:	false
}
