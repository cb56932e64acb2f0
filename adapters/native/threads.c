/* A pool of workers that outlive the call, since starting a thread costs as much as a small warp.
 * The caller works too, and never waits for a worker that has not joined its loop. So a loop
 * finishes even if the workers are busy with another caller's, or none could be started. */
#define _GNU_SOURCE
#include "threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

enum { MOST_WORKERS = 255, POLLS_BEFORE_SLEEP = 200 };

typedef struct loop {
  range_function *function;
  const void *job;
  int64_t count, threads;
  _Atomic int64_t next;
  atomic_int helpers;
  int vacancies;
  struct loop *older;
} loop;

/* The lock guards every change. The atomics can also be polled without it. */
static struct {
  pthread_mutex_t lock;
  pthread_cond_t posted, helper_left;
  loop *newest;
  atomic_int vacancies, callers_core;
  int size, closing;
  pthread_t workers[MOST_WORKERS];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .helper_left = PTHREAD_COND_INITIALIZER};

/* Ranges shrink as the work runs out, so that threads finish together whenever they began. */
static void take_ranges(loop *work) {
  int64_t begin = work->next;
  while (begin < work->count) {
    int64_t end = begin + 1 + (work->count - begin) / (2 * work->threads);
    if (!atomic_compare_exchange_weak(&work->next, &begin, end)) continue;
    work->function(work->job, begin, end);
    begin = work->next;
  }
}

#ifdef __linux__
static int current_core(void) { return sched_getcpu(); }

/* A new or woken worker often lands on the caller's core, and the two can share it for many short
 * loops before the scheduler parts them. Banning that core for a moment moves the worker at
 * once. */
static void step_off(int core) {
  cpu_set_t allowed, others;
  if (core < 0 || core != current_core() || sched_getaffinity(0, sizeof allowed, &allowed)) return;
  others = allowed;
  CPU_CLR((size_t)core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
static int current_core(void) { return -1; }
static void step_off(int core) { (void)core; }
#endif

/* Waking a sleeper takes tens of microseconds, so both kinds of wait first poll about as long. */
static void *serve(void *unused) {
  for (;;) {
    for (int poll = 0; poll < POLLS_BEFORE_SLEEP && !pool.vacancies; poll++) sched_yield();
    pthread_mutex_lock(&pool.lock);
    if (!pool.vacancies && !pool.closing) pthread_cond_wait(&pool.posted, &pool.lock);
    if (pool.closing) break;
    loop *work = pool.newest;
    while (work && !work->vacancies) work = work->older;
    if (work) {
      work->vacancies--;
      pool.vacancies--;
      work->helpers++;
      pthread_mutex_unlock(&pool.lock);
      step_off(pool.callers_core);
      take_ranges(work);
      pthread_mutex_lock(&pool.lock);
      if (--work->helpers == 0) pthread_cond_broadcast(&pool.helper_left);
    }
    pthread_mutex_unlock(&pool.lock);
  }
  pthread_mutex_unlock(&pool.lock);
  return unused;
}

static void post(loop *work) {
  pthread_mutex_lock(&pool.lock);
  pool.callers_core = current_core();
  while (pool.size < work->vacancies && !pool.closing &&
         pthread_create(&pool.workers[pool.size], NULL, serve, NULL) == 0)
    pool.size++;
  work->older = pool.newest;
  pool.newest = work;
  pool.vacancies += work->vacancies;
  pthread_mutex_unlock(&pool.lock);
  for (int helper = 1; helper < work->threads; helper++) pthread_cond_signal(&pool.posted);
  sched_yield(); /* in case a worker waits on this core for its chance to leave */
}

static void withdraw(loop *work) {
  for (int poll = 0; poll < POLLS_BEFORE_SLEEP && work->helpers; poll++) sched_yield();
  pthread_mutex_lock(&pool.lock);
  loop **link = &pool.newest;
  while (*link != work) link = &(*link)->older;
  *link = work->older;
  pool.vacancies -= work->vacancies;
  while (work->helpers) pthread_cond_wait(&pool.helper_left, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}

void parallel_for(int threads, int64_t count, range_function *function, const void *job) {
  if (threads > count) threads = (int)count;
  if (threads > MOST_WORKERS + 1) threads = MOST_WORKERS + 1;
  if (threads < 2) {
    function(job, 0, count);
    return;
  }
  loop work = {.function = function, .job = job, .count = count,
               .threads = threads, .vacancies = threads - 1};
  post(&work);
  take_ranges(&work);
  withdraw(&work);
}

/* A forked child has none of the threads, and one of them may have held the lock. */
static void forget_workers(void) {
  pthread_mutex_init(&pool.lock, NULL);
  pthread_cond_init(&pool.posted, NULL);
  pthread_cond_init(&pool.helper_left, NULL);
  pool.newest = NULL;
  pool.vacancies = pool.size = 0;
}

__attribute__((constructor)) static void open_pool(void) {
  pthread_atfork(NULL, NULL, forget_workers);
}

/* The workers must be gone before their code is unloaded. */
__attribute__((destructor)) static void close_pool(void) {
  pthread_mutex_lock(&pool.lock);
  pool.closing = 1;
  pthread_cond_broadcast(&pool.posted);
  pthread_mutex_unlock(&pool.lock);
  for (int i = 0; i < pool.size; i++) pthread_join(pool.workers[i], NULL);
}
