/* The reader: walks the value of an array as a stream of events, outermost first. Every binding
 * turns arrays into its own lists and maps this way.
 *
 * Ownership: a reader has one owner, and retains its array. An event belongs to the reader, and
 * with its data is valid until the next call.
 * Threads: one at a time uses a reader, which reads its array by the rules of lamina/array.h. */
#ifndef LAMINA_READER_H
#define LAMINA_READER_H

#include "lamina/array.h"

typedef struct lam_reader lam_reader;

/* Refs, constructors and typedefs read as their content, and a categorical as its level. */
enum {
  LAM_EVENT_END = 0, /* the value is complete */
  /* `count` values follow. The type of a record has their names. */
  LAM_EVENT_LIST = 1,
  LAM_EVENT_TUPLE = 2,
  LAM_EVENT_RECORD = 3,
  /* One value follows. `data` and `size` are its tag. */
  LAM_EVENT_UNION = 4,
  /* One value. Text and bytes are in `data` and `size`. */
  LAM_EVENT_MISSING = 5,
  LAM_EVENT_STRING = 6,
  LAM_EVENT_BYTES = 7,
  LAM_EVENT_ELIDED = 8, /* stands for the `size` items that a shortened list leaves out */
  /* `count` values in `data`, aligned and in the host's byte order; more than one only among the
   * items of a list. Where `present` is not NULL, value i is missing if present[i] is 0. */
  LAM_EVENT_BOOLS = 9,     /* uint8_t, 0 or 1 */
  LAM_EVENT_INTS = 10,     /* int64_t */
  LAM_EVENT_UINTS = 11,    /* uint64_t, from uint64 alone */
  LAM_EVENT_FLOATS = 12,   /* double */
  LAM_EVENT_COMPLEXES = 13 /* two doubles each */
};

typedef struct lam_event {
  size_t struct_size;
  int32_t kind; /* LAM_EVENT_* */
  int64_t count;
  const void* data;
  size_t size;
  const uint8_t* present;
  const lam_type* type; /* of the element, for as long as the array lives; NULL for a list */
} lam_event;

typedef struct lam_reader_options {
  size_t struct_size;
  /* If either is not 0, a list longer than their sum has only its first `head` items, an ELIDED
   * event that counts as one item, and its last `tail` items. */
  int64_t head;
  int64_t tail;
} lam_reader_options;

/* A reader at the start of the value. Errors: LAM_ERROR_VALUE for a negative `head` or `tail`. */
LAM_API lam_error* lam_reader_new(const lam_array* array, const lam_reader_options* options,
                                  lam_reader** out);
/* Frees it, and with it its last event. */
LAM_API void lam_reader_release(lam_reader* reader);

/* The next event, and after the last LAM_EVENT_END.
 * Errors: LAM_ERROR_VALUE if wrapped memory holds no value of its type. */
LAM_API lam_error* lam_reader_next(lam_reader* reader, const lam_event** event);

#endif
