/* Stopping a long call, as for Ctrl-C or a time limit. docs/c.md says which work cannot be stopped.
 *
 * A thread may have a check, which Lamina asks now and then while that thread is in a long call.
 * Once the check refuses, the call ends on all threads and returns LAM_ERROR_CANCELLED.
 *
 * Nothing leaks, inputs are unchanged, expressions stay pending, and an assignment is made whole or
 * not at all. But what a call computes into memory of yours may be written in part: a function's
 * `out`, and the targets of lam_expr_store and lam_strided_copy. It then holds any values of its
 * type, also where it is an input too.
 *
 * Ownership: Lamina never frees a context, which must be valid while its check is a thread's.
 * Threads: each has its own check, and none at first. */
#ifndef LAMINA_INTERRUPT_H
#define LAMINA_INTERRUPT_H

#include "lamina/base.h"

/* Returns true to go on. Once it has returned false, it must do so until the call has ended. It
 * runs on its own thread, which has no check meanwhile and holds no lock of Lamina's, so it may
 * call any function. Other threads go on with the call. It must not throw or jump out. */
typedef lam_bool (*lam_interrupt_check)(void* context);

/* Its layout is frozen. */
typedef struct lam_interrupt {
  lam_interrupt_check check; /* NULL for none */
  void* context;
  /* The least time from one answer of true to the next question, give or take some milliseconds.
   * With 0 it is asked at every chance, which may be microseconds apart. */
  int64_t nanoseconds;
} lam_interrupt;

/* Exchanges the calling thread's check with `*interrupt`, so a second call puts the old one back.
 * It takes a few nanoseconds and cannot fail. NULL is ignored. */
LAM_API void lam_interrupt_swap(lam_interrupt* interrupt);

/* For long loops in kernels and tasks, which should return its error as their own. It asks the
 * thread's check if that is due. On one of Lamina's threads it tells of the caller's. A kernel that
 * is not thread-safe runs with no check, and is stopped between its calls.
 * Errors: LAM_ERROR_CANCELLED. */
LAM_API lam_error* lam_interrupt_poll(void);

#endif
