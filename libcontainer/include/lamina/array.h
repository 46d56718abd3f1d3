/* Arrays: making, inspecting, copying, assigning and comparing. docs/containers.md has the rules.
 *
 * An array is an immutable view of blocks; the values in the blocks can change.
 *
 * Ownership: an array is reference counted, and retains its blocks and types. What its accessors
 * return belongs to it.
 * Errors: whatever reads elements, here or in another header, gives LAM_ERROR_VALUE if wrapped
 * memory holds no value of its type, and LAM_ERROR_INDEX for a view into an `array` dimension that
 * has since shrunk.
 * Threads: arrays are shared. Many may read one at once, or write different elements of it; reading
 * or writing an element while another thread writes it is a data race. */
#ifndef LAMINA_ARRAY_H
#define LAMINA_ARRAY_H

#include "lamina/block.h"
#include "lamina/type.h"

typedef struct lam_array lam_array;

/* Add and drop a reference. The last release drops those to its blocks. */
LAM_API void lam_array_retain(const lam_array* array);
LAM_API void lam_array_release(const lam_array* array);

/* ---- Making ---- */

enum {
  LAM_ORDER_DEFAULT = 0, /* C, or what the given type says */
  LAM_ORDER_C = 1,
  LAM_ORDER_F = 2 /* needs fixed dimensions */
};

/* How tuples and records are stored. Both ways behave alike. */
enum {
  LAM_STORAGE_DEFAULT = 0, /* a new array: structs where it can; a copy: as the source */
  LAM_STORAGE_STRUCTS = 1, /* C structs in one block */
  LAM_STORAGE_COLUMNS = 2  /* a block for each field */
};

typedef struct lam_array_options {
  size_t struct_size;
  int32_t order;
  int32_t storage;
  const lam_allocator* allocator;
  /* The caller will write every number and validity bit, so they need not start as zero. */
  lam_bool uninitialized;
  const lam_device* device; /* for the types that lam_array_to_device takes; not with `allocator` */
} lam_array_options;

/* An array of a concrete, contiguous type, all zero: optional places are missing, strings and
 * `array` dimensions empty, categoricals at their first level and unions at their first member.
 * Errors: LAM_ERROR_VALUE for any other type; LAM_ERROR_TYPE for Fortran order with ragged
 * dimensions, or a type that the device cannot hold. */
LAM_API lam_error* lam_array_empty(const lam_type* type, const lam_array_options* options,
                                   lam_array** out);
/* The same for fixed dimensions over `dtype`, without building their type.
 * Errors: those of lam_array_empty; LAM_ERROR_TYPE if `dtype` has dimensions. */
LAM_API lam_error* lam_array_new(const lam_type* dtype, int32_t ndim, const int64_t* shape,
                                 const lam_array_options* options, lam_array** out);

/* A view of a block as fixed dimensions over `dtype`. The dtype is concrete, with no `?` (see
 * lam_array_with_validity), string, bytes, ref or `array` in it. The data need no alignment.
 * Errors: LAM_ERROR_VALUE for an abstract dtype, or a view that reaches outside the block;
 * LAM_ERROR_TYPE for any other dtype that does not do. */
LAM_API lam_error* lam_array_wrap(const lam_type* dtype, int32_t ndim, const int64_t* shape,
                                  const lam_place* data, lam_array** out);
/* The same with the dimensions, steps and var offsets of `type`, whose datasize bytes begin at
 * `offset`. Errors: those of lam_array_wrap. */
LAM_API lam_error* lam_array_wrap_type(const lam_type* type, const lam_block* block, int64_t offset,
                                       lam_array** out);

/* ---- Inspecting ---- */

enum {
  LAM_ARRAY_READONLY = 1 << 0, /* some or all of it cannot be written */
  /* Every extent is known. An outermost `var` is one list, so it counts as fixed. */
  LAM_ARRAY_RECTANGULAR = 1 << 1,
  /* It is rectangular, and lam_array_places says where all its elements are. */
  LAM_ARRAY_STRIDED = 1 << 2,
  LAM_ARRAY_C_CONTIGUOUS = 1 << 3, /* strided, and the data are in that order without gaps */
  LAM_ARRAY_F_CONTIGUOUS = 1 << 4,
  LAM_ARRAY_COLUMNS = 1 << 5 /* its elements have no struct: their members are stored apart */
};
/* The LAM_ARRAY_* that hold. */
LAM_API uint32_t lam_array_flags(const lam_array* array);

enum { LAM_RAGGED = -1 };

/* The number of dimensions above the dtype. */
LAM_API int32_t lam_array_ndim(const lam_array* array);
/* ndim extents; LAM_RAGGED for an inner `var`, a missing list, or an `array` dimension. Ask again
 * after an assignment that makes an outermost `?var` missing or present. */
LAM_API const int64_t* lam_array_shape(const lam_array* array);
/* LAM_TAG_FIXED_DIM, LAM_TAG_VAR_DIM or LAM_TAG_ARRAY_DIM. `optional` may be NULL. */
LAM_API int32_t lam_array_dim_tag(const lam_array* array, int32_t dim, lam_bool* optional);
/* The type under the dimensions. It is abstract if it is stored as columns with ragged fields. */
LAM_API const lam_type* lam_array_dtype(const lam_array* array);

/* The address of the first element and ndim byte strides; NULL unless the array is strided. */
LAM_API void* lam_array_data(const lam_array* array);
LAM_API const int64_t* lam_array_strides(const lam_array* array);
/* The places of a strided array's data and validity bits; either pointer may be NULL. The
 * validity's block is NULL if the dtype is not optional. False if the array is not strided. */
LAM_API lam_bool lam_array_places(const lam_array* array, lam_place* data, lam_place* validity);

/* Builds the whole type. Offsets are those of a compact copy. Steps are the array's, if its strides
 * are multiples of the item size. Where the records of an array have ragged fields of different
 * lengths, no offsets can describe them, and the type is abstract. Errors: the usual. */
LAM_API lam_error* lam_array_type(const lam_array* array, lam_type** out);
/* The same type without steps and offsets, at no cost for each row. It prints alike but for `!`.
 * Errors: the usual. */
LAM_API lam_error* lam_array_pattern(const lam_array* array, lam_type** out);

/* The outermost extent, or the number of fields. Errors: LAM_ERROR_TYPE for a scalar or a missing
 * value. */
LAM_API lam_error* lam_array_length(const lam_array* array, int64_t* out);

/* False only if the two arrays share no memory that can be written. */
LAM_API lam_bool lam_array_may_overlap(const lam_array* left, const lam_array* right);

/* ---- Copying and assigning ---- */

typedef struct lam_copy_options {
  size_t struct_size;
  int32_t order;
  int32_t storage;
  const lam_allocator* allocator;
  const lam_type* dtype; /* converts as assignment does; a `?` of the source is kept */
  lam_bool if_needed;    /* gives the array itself if it already has this layout and dtype */
} lam_copy_options;

/* A compact, writable copy, on the array's GPU if it has one. Errors: those of assignment;
 * LAM_ERROR_TYPE for Fortran order with ragged dimensions, or structs with ragged fields of
 * different lengths. */
LAM_API lam_error* lam_array_copy(const lam_array* array, const lam_copy_options* options,
                                  lam_array** out);

/* Stores `source`, from any device, into `target`, all or nothing, as if it had been copied first.
 * It broadcasts over fixed dimensions, and a source without dimensions over any. Errors:
 * LAM_ERROR_VALUE for lengths that differ, a number that does not fit or a read-only target;
 * LAM_ERROR_TYPE for unrelated types, or a missing value in a place that is not optional. */
LAM_API lam_error* lam_array_assign(const lam_array* target, const lam_array* source);

/* ---- Comparing and printing ---- */

enum {
  LAM_EQUAL_STRICT = 1 << 0,  /* scalar types must be the same too */
  LAM_EQUAL_MISSING = 1 << 1, /* missing equals missing */
  LAM_EQUAL_NAN = 1 << 2      /* NaN equals NaN */
};
/* Compares values, not layout. Dimensions must be of the same sort. Errors: the usual. */
LAM_API lam_error* lam_array_equal(const lam_array* left, const lam_array* right, uint32_t flags,
                                   lam_bool* out);

enum {
  LAM_DIALECT_PLAIN = 0, /* [{"a": 1.5, "b": null}, true] */
  LAM_DIALECT_PYTHON = 1 /* [{'a': 1.5, 'b': None}, True] */
};

typedef struct lam_print_options {
  size_t struct_size;
  int32_t dialect;
  /* Values shown before long lists lose their middles: 0 means 100, and -1 no limit. With a limit,
   * the time does not depend on the array's size. */
  int64_t limit;
  int64_t width; /* the column at which to break lines, or 0 for one line */
} lam_print_options;

/* The value as text. Floats have the shortest form that reads back the same in their own type.
 * Errors: the usual. */
LAM_API lam_error* lam_array_print(const lam_array* array, const lam_print_options* options,
                                   lam_string** out);

#endif
