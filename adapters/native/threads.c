#include "threads.h"

#include <pthread.h>

typedef struct {
  range_function *function;
  const void *job;
  int64_t begin, end;
  int threads;
} share;

/* Hands half of the range to a new thread, or does that half too if none can start. */
static void *run_share(void *argument) {
  share mine = *(share *)argument, other = mine;
  if (mine.threads < 2 || mine.end - mine.begin < 2) {
    mine.function(mine.job, mine.begin, mine.end);
    return NULL;
  }
  other.threads = mine.threads / 2;
  other.begin = mine.end = mine.end - (mine.end - mine.begin) * other.threads / mine.threads;
  mine.threads -= other.threads;
  pthread_t thread;
  int started = pthread_create(&thread, NULL, run_share, &other) == 0;
  run_share(&mine);
  if (started) pthread_join(thread, NULL);
  else run_share(&other);
  return NULL;
}

void parallel_for(int threads, int64_t count, range_function *function, const void *job) {
  run_share(&(share){function, job, 0, count, threads});
}
