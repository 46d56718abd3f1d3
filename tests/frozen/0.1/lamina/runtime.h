/* State that the whole process shares: threads, the SIMD target, and the cache of large blocks.
 *
 * Ownership: the names that these return live for ever.
 * Threads: all these may run at once, and a setting holds for every thread. */
#ifndef LAMINA_RUNTIME_H
#define LAMINA_RUNTIME_H

#include "lamina/base.h"

/* Lamina ignores a value of LAMINA_NUM_THREADS, LAMINA_SIMD or LAMINA_CACHE_BYTES that it cannot
 * use. Errors: LAM_ERROR_VALUE, which names the first such variable and what it may hold. */
LAM_API lam_error* lam_check_environment(void);

/* ---- Threads ---- */

enum { LAM_MAX_THREADS = 1024 };

/* The most threads that one call uses, its caller included. At first this is LAMINA_NUM_THREADS,
 * or else what the affinity mask and the cgroup quota allow. */
LAM_API int32_t lam_thread_limit(void);
/* 0 restores the first value. Errors: LAM_ERROR_VALUE below 0 or above LAM_MAX_THREADS. */
LAM_API lam_error* lam_set_thread_limit(int32_t limit);

typedef lam_error* (*lam_task)(void* context, int64_t index);

/* Calls `task(context, i)` once for each i from 0 up to `count`, on any threads, and waits for all
 * of them. The caller takes part. `nanoseconds` is a rough cost of the whole on one thread, from
 * which the pool decides whether other threads would help. After a failure, later tasks that have
 * not started are left out, and earlier ones still run. A task may call this function, and the
 * process may fork at any time. Errors: that of the failed task with the lowest index, the others
 * being released; LAM_ERROR_UNSUPPORTED in the child of a task that forked. */
LAM_API lam_error* lam_parallel_for(int64_t count, int64_t nanoseconds, lam_task task,
                                    void* context);

/* ---- SIMD ---- */

/* The targets that this build has and this processor runs, best first, by name: "avx512", "avx2",
 * "neon", "baseline". NULL past the last. */
LAM_API const char* lam_simd_available(int64_t position);
/* The target in use: at first LAMINA_SIMD, or else the best. */
LAM_API const char* lam_simd_target(void);

enum { LAM_SIMD_BASELINE = 0, LAM_SIMD_AVX2 = 1, LAM_SIMD_AVX512 = 2, LAM_SIMD_NEON = 3 };
/* The same as one of LAM_SIMD_*, cheap enough to ask before each loop. */
LAM_API int32_t lam_simd_target_id(void);

/* Chooses the target for later calls in all libraries. Errors: LAM_ERROR_VALUE, which lists the
 * available names. */
LAM_API lam_error* lam_set_simd_target(const char* name, size_t size);

/* ---- The block cache: freed large blocks are kept, since fresh pages cost more than a map ---- */

/* The most bytes that the cache keeps. 0 turns it off. At first this is LAMINA_CACHE_BYTES, or else
 * an eighth of the memory that the machine or the cgroup has, up to 1 GiB. */
LAM_API int64_t lam_cache_limit(void);
/* Gives back what no longer fits. Errors: LAM_ERROR_VALUE for a negative limit. */
LAM_API lam_error* lam_set_cache_limit(int64_t bytes);
/* The bytes that it holds now. */
LAM_API int64_t lam_cache_size(void);
/* Gives them back to the system. */
LAM_API void lam_cache_trim(void);

#endif
