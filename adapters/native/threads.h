/* Runs a loop on several threads. */
#ifndef NATIVE_THREADS_H
#define NATIVE_THREADS_H

#include <stdint.h>

typedef void range_function(const void *job, int64_t begin, int64_t end);

/* Calls `function` on disjoint ranges that cover 0 up to `count`, and waits for them all. */
void parallel_for(int threads, int64_t count, range_function *function, const void *job);

#endif
