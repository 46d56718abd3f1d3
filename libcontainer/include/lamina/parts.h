/* Taking arrays apart, a level at a time, and putting them together, in Arrow's terms. Kernels,
 * file formats and exchange are written with these.
 *
 * The *rows* of an array are the items of its leading fixed dimensions, in C order: the lists of
 * `4 * 3 * ?var * T`, or the elements of `4 * 3 * ?T`. Putting together never copies values. Taking
 * apart gives views where the layout allows, and copies otherwise.
 *
 * Of an array on a GPU, the offsets and the validity bits of lists and records lie on the host.
 * Offsets and bits that are given elsewhere are copied to where they belong.
 *
 * Ownership: the caller releases each array and bitmap that these write. A result retains the
 * blocks that it shares.
 * Threads: these may read their arrays, by the rules of lamina/array.h. */
#ifndef LAMINA_PARTS_H
#define LAMINA_PARTS_H

#include "lamina/view.h"

/* The same values in a layout without the irregularities that views can have. An outermost `var`,
 * `array` or present `?var` becomes fixed, and an inner `array` becomes `var`. The result, if it is
 * rectangular and not stored as columns, is strided. It is the array itself if that is plain
 * already, and shares the data where it can; `shares`, unless NULL, says whether writing to the
 * result would change the array in the same way. Errors: the usual. */
LAM_API lam_error* lam_array_plain(const lam_array* array, lam_bool* shares, lam_array** out);

/* ---- Validity ---- */

/* A bitmap with a bit for each row, from bit `*offset` on. `*bitmap` is NULL if rows are not
 * optional. Errors: the usual. */
LAM_API lam_error* lam_array_validity(const lam_array* array, lam_block** bitmap, int64_t* offset);
/* Makes the rows optional; those that were missing stay so. The place has a stride for each
 * leading fixed dimension. Errors: LAM_ERROR_VALUE if it reaches outside its block. */
LAM_API lam_error* lam_array_with_validity(const lam_array* array, const lam_place* validity,
                                           lam_array** out);
/* Makes the rows not optional, showing whatever lies under the missing ones. Errors: the usual. */
LAM_API lam_error* lam_array_without_validity(const lam_array* array, lam_array** out);

/* ---- Lists. Offsets are a read-only, contiguous `(n + 1) * int64`. They need not start at 0:
 * list i is `values[offsets[i] - offsets[0] : offsets[i + 1] - offsets[0]]`. ---- */

enum {
  /* Lets missing lists keep the values that lie under them, where dropping those needs a copy. */
  LAM_UNNEST_KEEP_HIDDEN = 1 << 0
};
/* Splits rows that are lists into offsets and `m * T`. Missing lists are empty. Errors:
 * LAM_ERROR_TYPE if the rows are not lists. */
LAM_API lam_error* lam_array_unnest(const lam_array* array, uint32_t flags, lam_array** offsets,
                                    lam_array** values);
/* Makes `n * var * T` of `m * T`. The offsets may be any `(n + 1) * int64`; they are shared if they
 * are contiguous in a read-only block, and checked unless they came from lam_array_unnest.
 * Errors: LAM_ERROR_TYPE for offsets of another type; LAM_ERROR_VALUE if they decrease or do not
 * span exactly m values. */
LAM_API lam_error* lam_array_nest(const lam_array* offsets, const lam_array* values,
                                  lam_array** out);

/* ---- Tuples, records and unions. lam_array_index takes out a field. ---- */

/* Makes fixed dimensions of this shape over a record stored as columns, or over a tuple if `names`
 * is NULL. Each column begins with these dimensions, and its field is what it has under them. It is
 * shared, unless it is a view that picks an item of each ragged list.
 * Errors: LAM_ERROR_VALUE for a column of another shape or device, or a name that is given
 * twice. */
LAM_API lam_error* lam_array_from_columns(int32_t ndim, const int64_t* shape,
                                          const lam_array* const* columns, const char* const* names,
                                          const size_t* name_sizes, int64_t count, lam_array** out);

/* Makes unions, shaped like `tags`: a strided array of uint8 with each one's active member. Each
 * member begins with that shape, and has a value, of no meaning, where it is not active.
 * Errors: LAM_ERROR_TYPE for other tags; LAM_ERROR_UNSUPPORTED on a GPU; those of
 * lam_array_from_columns. */
LAM_API lam_error* lam_array_from_members(const lam_array* tags, const lam_array* const* members,
                                          const char* const* names, const size_t* name_sizes,
                                          int64_t count, lam_array** out);
/* The reverse, as read-only views; a member that holds unions may be a copy. Where the union is
 * optional, so are they. Errors: LAM_ERROR_TYPE if the elements are not unions; LAM_ERROR_INDEX for
 * a position out of range. */
LAM_API lam_error* lam_array_tags(const lam_array* array, lam_array** out);
LAM_API lam_error* lam_array_member(const lam_array* array, int64_t position, lam_array** out);

/* ---- Typedefs, constructors and refs ---- */

/* Replaces the dtype, one of these three, with its content. Its `?` moves to the content.
 * Errors: LAM_ERROR_TYPE for another dtype. */
LAM_API lam_error* lam_array_content(const lam_array* array, lam_array** out);
/* The reverse, for a `dtype` without `?` whose content describes the array's last dimensions and
 * dtype. Errors: LAM_ERROR_TYPE if it does not; LAM_ERROR_UNSUPPORTED on a GPU. */
LAM_API lam_error* lam_array_from_content(const lam_array* content, const lam_type* dtype,
                                          lam_array** out);

/* ---- Strings and bytes ---- */

/* The element of a `string` or `bytes` array, as in Arrow's view types. A value of up to 12 bytes
 * lies in the slot itself from `prefix` on, padded with zeros; `bytes(align=n)` is the exception,
 * whose values are in a block unless they are empty. Its layout is frozen. */
typedef struct lam_slot {
  int32_t size;
  char prefix[4]; /* the first four bytes */
  int32_t block;  /* a position among the array's text blocks */
  int32_t offset;
} lam_slot;

/* The text blocks of a strided `string` or `bytes` array. A position that no slot uses may give
 * NULL. Ownership: assigning to the array adds and drops blocks, so retain those that you keep. */
LAM_API int64_t lam_array_text_block_count(const lam_array* array);
LAM_API const lam_block* lam_array_text_block(const lam_array* array, int64_t position);

enum {
  /* The caller vouches for every slot and for the UTF-8, so they are not checked. */
  LAM_SLOTS_TRUSTED = 1 << 0
};
/* Makes `count * dtype`, a string or bytes, optional if `validity` is not NULL. Ownership: the
 * slots' memory belongs to this array from now on, unless it is read-only.
 * Errors: LAM_ERROR_TYPE for another dtype; LAM_ERROR_VALUE, with the position, for a present value
 * that is outside its block or, in a string, not UTF-8; LAM_ERROR_UNSUPPORTED on a GPU. */
LAM_API lam_error* lam_array_from_slots(const lam_type* dtype, int64_t count,
                                        const lam_place* slots, const lam_place* validity,
                                        const lam_block* const* blocks, int64_t block_count,
                                        uint32_t flags, lam_array** out);

#endif
