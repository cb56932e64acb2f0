/* The callbacks of -fsanitize-coverage=trace-pc,trace-cmp, linked into an instrumented build.
 *
 * They record sets and maxima, which do not depend on the order in which threads run. A place in
 * the code is known by its return address, relative to the start of the library. */
#include <stdint.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#ifdef __arm__ /* the lowest bit only says that the caller is Thumb code */
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0) & ~1u)
#else
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))
#endif
#define SITE (RETURN_ADDRESS - (uintptr_t)&__ehdr_start)

extern HIDDEN const char __ehdr_start;

/* What happened at a site. A feature is site * KINDS + kind. */
enum { BLOCK, BELOW, EQUAL, ABOVE, KINDS };
/* A call takes at least four bytes, so each site of 4 MiB of code has a slot to itself. */
enum { SLOTS = 1 << 20, MOST_SITES = 1 << 16 };

typedef struct {
  int64_t site, kinds, largest_seen, constant;
} site_record;

static site_record records[MOST_SITES];
static uint32_t record_of_slot[SLOTS]; /* counted from 1 */
static uint32_t count;

static __attribute__((noinline)) uint32_t new_record(uint32_t *slot, uintptr_t site) {
  uint32_t none = 0, own = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
  if (own > MOST_SITES) return MOST_SITES;
  records[own - 1].site = (int64_t)site;
  return __atomic_compare_exchange_n(slot, &none, own, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ? own
                                                                                            : none;
}

static inline __attribute__((always_inline)) site_record *note(uintptr_t site, int kind) {
  uint32_t *slot = &record_of_slot[site / 4 % SLOTS];
  site_record *record = &records[(*slot ? *slot : new_record(slot, site)) - 1];
  if (!(record->kinds & 1 << kind)) __atomic_or_fetch(&record->kinds, 1 << kind, __ATOMIC_RELAXED);
  return record;
}

#define ORDER(a, b) ((a) < (b) ? BELOW : (a) == (b) ? EQUAL : ABOVE)

/* Addresses differ from run to run, so anything that large is left out. */
static inline int is_number(int64_t value) { return value > -(1LL << 40) && value < 1LL << 40; }

static inline __attribute__((always_inline)) void compare(uintptr_t site, int64_t constant,
                                                          int64_t value, int is_constant) {
  if (!is_number(constant) || !is_number(value)) return;
  site_record *record = note(site, ORDER(value, constant));
  if (!is_constant) return;
  int64_t largest = record->largest_seen;
  while (value > largest && !__atomic_compare_exchange_n(&record->largest_seen, &largest, value, 0,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  record->constant = constant;
}

HIDDEN void __sanitizer_cov_trace_pc(void) { note(SITE, BLOCK); }

#define COMPARISONS(bytes, bits)                                                                 \
  HIDDEN void __sanitizer_cov_trace_cmp##bytes(uint##bits##_t a, uint##bits##_t b) {             \
    compare(SITE, (int##bits##_t)a, (int##bits##_t)b, 0);                                        \
  }                                                                                              \
  HIDDEN void __sanitizer_cov_trace_const_cmp##bytes(uint##bits##_t a, uint##bits##_t b) {       \
    compare(SITE, (int##bits##_t)a, (int##bits##_t)b, 1);                                        \
  }
COMPARISONS(1, 8)
COMPARISONS(2, 16)
COMPARISONS(4, 32)
COMPARISONS(8, 64)

HIDDEN void __sanitizer_cov_trace_cmpf(float a, float b) { note(SITE, ORDER(a, b)); }
HIDDEN void __sanitizer_cov_trace_cmpd(double a, double b) { note(SITE, ORDER(a, b)); }

/* Each label of a switch is a block, which says all that is needed. */
HIDDEN void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *labels) {
  (void)value, (void)labels;
}

/* Copies out up to MOST_SITES records of what has happened since the last call, and forgets it. */
EXPORTED uint32_t kernelgate_take_trace(site_record *taken) {
  uint32_t used = count < MOST_SITES ? count : MOST_SITES;
  memcpy(taken, records, used * sizeof *records);
  for (uint32_t i = 0; i < used; i++) record_of_slot[records[i].site / 4 % SLOTS] = 0;
  memset(records, 0, used * sizeof *records);
  count = 0;
  return used;
}
