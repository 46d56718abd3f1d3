/* The builder: records one value, piece by piece, and makes an array of it. Every binding turns its
 * own lists and maps into arrays this way.
 *
 * Ownership: a builder has one owner, and copies all that it is given.
 * Errors: a call that fails leaves the builder as it was. "The usual" include LAM_ERROR_VALUE for a
 * call out of order, and for nesting past LAM_MAX_NESTING.
 * Threads: one at a time uses a builder. */
#ifndef LAMINA_BUILDER_H
#define LAMINA_BUILDER_H

#include "lamina/array.h"

typedef struct lam_builder lam_builder;

/* A builder with nothing recorded. Errors: the usual. */
LAM_API lam_error* lam_builder_new(lam_builder** out);
/* Frees it. The arrays that it made live on. */
LAM_API void lam_builder_release(lam_builder* builder);
/* Forgets the value, to record another. */
LAM_API void lam_builder_reset(lam_builder* builder);

/* ---- Recording ---- */

/* Each of these is closed by lam_builder_end. A union is a tuple of its tag and its value.
 * Errors: the usual. */
LAM_API lam_error* lam_builder_begin_list(lam_builder* builder);
LAM_API lam_error* lam_builder_begin_tuple(lam_builder* builder);
LAM_API lam_error* lam_builder_begin_record(lam_builder* builder);
/* Closes the one opened last. Errors: LAM_ERROR_VALUE if none is open, or a field has no value. */
LAM_API lam_error* lam_builder_end(lam_builder* builder);
/* Names the next value of a record. Errors: LAM_ERROR_VALUE if the name is not UTF-8. */
LAM_API lam_error* lam_builder_field(lam_builder* builder, const char* name, size_t size);

/* Each adds one value: the whole, or the next of what is open. Errors: the usual. */
LAM_API lam_error* lam_builder_add_missing(lam_builder* builder);
LAM_API lam_error* lam_builder_add_bool(lam_builder* builder, lam_bool value);
LAM_API lam_error* lam_builder_add_int(lam_builder* builder, int64_t value);
LAM_API lam_error* lam_builder_add_uint(lam_builder* builder, uint64_t value);
/* Adds an integer beyond both of those, as the nearest double. Only a float or complex type that is
 * given can hold it; finishing with any other is a LAM_CODE_OVERFLOW. Errors: the usual. */
LAM_API lam_error* lam_builder_add_big_int(lam_builder* builder, double nearest);
/* Each adds one value. Errors: the usual. */
LAM_API lam_error* lam_builder_add_float(lam_builder* builder, double value);
LAM_API lam_error* lam_builder_add_complex(lam_builder* builder, double real, double imaginary);
/* Each adds one value.
 * Errors: LAM_ERROR_VALUE if a string is not UTF-8, or either has 2^31 bytes or more. */
LAM_API lam_error* lam_builder_add_string(lam_builder* builder, const char* text, size_t size);
LAM_API lam_error* lam_builder_add_bytes(lam_builder* builder, const void* data, size_t size);

/* Add `count` items to the open list. Errors: the usual. */
LAM_API lam_error* lam_builder_add_ints(lam_builder* builder, const int64_t* values, int64_t count);
LAM_API lam_error* lam_builder_add_floats(lam_builder* builder, const double* values,
                                          int64_t count);
/* Adds the value of an array.
 * Errors: those of lam_reader_next. After any, the builder must be reset. */
LAM_API lam_error* lam_builder_add_array(lam_builder* builder, const lam_array* array);
/* Moves the items of `other`, whose value is a finished list, to the open list of `builder`, in
 * constant time, and resets `other`. This joins the work of several threads.
 * Errors: LAM_ERROR_VALUE if either is in another state. */
LAM_API lam_error* lam_builder_splice(lam_builder* builder, lam_builder* other);

/* ---- Using the value, which stays recorded. A message names the place, as in [2]["x"]. ---- */

typedef struct lam_build_options {
  size_t struct_size;
  /* The whole type, or only the type under the dimensions, or neither. Either may be abstract:
   * the value fills in extents, offsets, variables and kinds. */
  const lam_type* type;
  const lam_type* dtype;
  int32_t storage; /* LAM_STORAGE_* */
  /* For data such as JSON. A record may have its fields in any order and lack those that are
   * optional; a list can fill a tuple; values of differing form make a union, and need no tag. */
  lam_bool lenient;
  const lam_allocator* allocator;
  /* Records with many different fields need a place for each of them in every record. If this is
   * not 0, an inferred type that has places for more values is LAM_ERROR_UNSUPPORTED. */
  int64_t max_values;
} lam_build_options;

/* Makes a new array of the value. Errors: LAM_ERROR_VALUE if no type holds the value or it has a
 * wrong length, name or range; LAM_ERROR_TYPE if it is of the wrong sort for its place;
 * LAM_ERROR_UNSUPPORTED past `max_values`. */
LAM_API lam_error* lam_builder_finish(const lam_builder* builder, const lam_build_options* options,
                                      lam_array** out);

/* Stores the value into `target`, broadcasting as lam_array_assign does.
 * Errors: those of lam_array_assign and of lam_builder_finish. */
LAM_API lam_error* lam_builder_assign(const lam_builder* builder, const lam_array* target);

#endif
