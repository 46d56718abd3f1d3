/* Copies and casts of raw strided memory and of validity bits: the loops that the container and
 * the engine share. Data need no alignment, strides may be zero or negative, and source and target
 * must not overlap. Nothing here checks bounds.
 *
 * Ownership: all memory stays the caller's.
 * Threads: calls may run at once, unless one writes what another reads or writes. */
#ifndef LAMINA_STRIDED_H
#define LAMINA_STRIDED_H

#include "lamina/type.h"

/* Converts `count` values between any two of bool and the number types, in either byte order, on
 * the calling thread. `?` is ignored. Floats round to nearest, ties to even (to bfloat16 by way of
 * float32). Integers wrap. Floats become integers by truncating and saturating, NaN giving 0.
 * Complex values lose their imaginary part. A value is true if it is not zero, and any byte but 0
 * in a bool is true. */
LAM_API void lam_convert(const lam_type* to_type, void* to, int64_t to_stride,
                         const lam_type* from_type, const void* from, int64_t from_stride,
                         int64_t count);

/* The position of the first of `count` values that `to_type` cannot hold, or -1. An integer or a
 * bool must hold the value exactly. A float may round it, but not from finite to infinite (except
 * bfloat16). A real type cannot hold an imaginary part other than zero. */
LAM_API int64_t lam_find_unfit(const lam_type* to_type, const lam_type* from_type, const void* from,
                               int64_t from_stride, int64_t count);

/* Copies `ndim` dimensions of values, converting numbers as lam_convert does. Types that are not
 * numbers must be concrete and of one size, and are copied as bytes. Chooses the loop order,
 * transposes in blocks and uses threads. Errors: LAM_ERROR_TYPE for any other types. */
LAM_API lam_error* lam_strided_copy(int32_t ndim, const int64_t* shape, const lam_type* to_type,
                                    void* to, const int64_t* to_strides, const lam_type* from_type,
                                    const void* from, const int64_t* from_strides);

/* Bit i of a run is bit `offset + i * stride` of `bitmap`. These functions touch only the bytes
 * that hold the run. They access a byte that the run shares with other bits atomically, so threads
 * may read and write neighbouring runs. */

/* Packs the run into words, from bit 0. The rest of the last word is zero. */
LAM_API void lam_bits_read(uint64_t* words, const void* bitmap, int64_t offset, int64_t stride,
                           int64_t count);
/* Sets the run from such words, or all of it to one value. */
LAM_API void lam_bits_write(void* bitmap, int64_t offset, int64_t stride, const uint64_t* words,
                            int64_t count);
LAM_API void lam_bits_fill(void* bitmap, int64_t offset, int64_t stride, lam_bool value,
                           int64_t count);
/* How many are set. */
LAM_API int64_t lam_bits_count(const void* bitmap, int64_t offset, int64_t stride, int64_t count);

#endif
