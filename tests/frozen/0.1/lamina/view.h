/* Views: arrays that share the memory of another and keep it alive. None of these functions costs
 * anything for each row, except that an index into ragged lists checks each list's length. An axis
 * may be negative, counting from the end.
 *
 * Ownership: the caller releases each view, which retains the blocks that it shares.
 * Errors: "the usual" include LAM_ERROR_INDEX for an axis out of range, and LAM_ERROR_VALUE for one
 * given twice.
 * Threads: views are shared, as all arrays are. */
#ifndef LAMINA_VIEW_H
#define LAMINA_VIEW_H

#include "lamina/array.h"

enum {
  LAM_KEY_INDEX = 1,    /* `start`: one level down, into a dimension, tuple, record or union */
  LAM_KEY_SLICE = 2,    /* `start`, `stop`, `step`, as in Python */
  LAM_KEY_ELLIPSIS = 3, /* as many whole dimensions as the other items leave */
  LAM_KEY_NEW_AXIS = 4,
  LAM_KEY_NAME = 5, /* `name`: a field, through all dimensions; or a union's active member */
  LAM_KEY_FIELD = 6 /* `start`: a field of a record or tuple by position, through all dimensions */
};

/* A part of a slice that is left out: the least int64_t. */
#define LAM_OMITTED INT64_MIN

/* One item of a key. Its layout is frozen. */
typedef struct lam_key {
  int64_t kind; /* LAM_KEY_* */
  int64_t start;
  int64_t stop;
  int64_t step;
  const char* name;
  size_t name_size;
} lam_key;

/* `array[key[0], key[1], ...]`. Errors: LAM_ERROR_INDEX for an index out of range or too many
 * items; LAM_ERROR_VALUE for an unknown name, an inactive member or step 0; LAM_ERROR_TYPE if the
 * array is a scalar. */
LAM_API lam_error* lam_array_index(const lam_array* array, const lam_key* key, int64_t count,
                                   lam_array** out);

/* The records or tuples with only these fields, in this order. Each is a NAME or a FIELD.
 * Errors: LAM_ERROR_TYPE for other elements; LAM_ERROR_VALUE for a name that is unknown or given
 * twice; LAM_ERROR_INDEX for a position out of range. */
LAM_API lam_error* lam_array_select_fields(const lam_array* array, const lam_key* fields,
                                           int64_t count, lam_array** out);

/* Dimension i of the result is dimension `axes[i]`; NULL reverses them all.
 * Errors: LAM_ERROR_VALUE unless every axis is given; LAM_ERROR_TYPE if a dimension would move, or
 * move past, a ragged one. */
LAM_API lam_error* lam_array_transpose(const lam_array* array, const int32_t* axes, int32_t count,
                                       lam_array** out);

enum {
  LAM_RESHAPE_MAY_COPY = 1 << 0, /* copies if no view can have the shape */
  LAM_RESHAPE_FORTRAN = 1 << 1   /* takes and places the elements in Fortran order */
};
/* Gives the leading fixed dimensions a new shape, in which one extent may be -1 and is inferred.
 * Ragged dimensions under them stay. Errors: LAM_ERROR_VALUE if the sizes differ, or if it would
 * have to copy. */
LAM_API lam_error* lam_array_reshape(const lam_array* array, int32_t ndim, const int64_t* shape,
                                     uint32_t flags, lam_array** out);

/* A read-only view with this shape, which has LAM_RAGGED where the array has.
 * Errors: LAM_ERROR_VALUE if the array does not broadcast to it. */
LAM_API lam_error* lam_array_broadcast(const lam_array* array, int32_t ndim, const int64_t* shape,
                                       lam_array** out);

/* Removes dimensions of extent 1: these, or all of them if `axes` is NULL.
 * Errors: LAM_ERROR_VALUE for an axis of another extent. */
LAM_API lam_error* lam_array_squeeze(const lam_array* array, const int32_t* axes, int32_t count,
                                     lam_array** out);
/* Reverses dimensions: these, or all of them if `axes` is NULL. Errors: the usual. */
LAM_API lam_error* lam_array_flip(const lam_array* array, const int32_t* axes, int32_t count,
                                  lam_array** out);

/* Cuts a fixed dimension into `count` parts whose extents differ by at most one, the longer ones
 * first, and writes a new reference for each to `parts`.
 * Errors: LAM_ERROR_TYPE for a ragged axis; LAM_ERROR_VALUE for a count below 1. */
LAM_API lam_error* lam_array_split(const lam_array* array, int32_t axis, int64_t count,
                                   lam_array** parts);

/* A view that refuses writes. Errors: the usual. */
LAM_API lam_error* lam_array_readonly(const lam_array* array, lam_array** out);

#endif
