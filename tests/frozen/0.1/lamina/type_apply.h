/* Applying a signature to the types of arguments.
 *
 * Ownership: an application has one owner. The types and text that its accessors return belong to
 * it.
 * Threads: an application is immutable, so many may read it at once. */
#ifndef LAMINA_TYPE_APPLY_H
#define LAMINA_TYPE_APPLY_H

#include "lamina/type.h"

/* What a call with those arguments would look like. */
typedef struct lam_application lam_application;

/* Gives the extent of `name`, a dimension of an output that no input binds. It is asked once for
 * each name. `partial` has the inputs and what they bound, but no outputs or loops yet. An error
 * that it returns becomes the error of lam_type_apply. */
typedef lam_error* (*lam_extent_callback)(void* context, const lam_application* partial,
                                          const char* name, int64_t* extent);

typedef struct lam_apply_options {
  size_t struct_size;
  /* All the outputs, or none to have them inferred. They join the match and the broadcast. */
  const lam_type* const* outputs;
  int64_t output_count;
  lam_extent_callback find_extent;
  void* context;
  /* Refuse a given output that broadcasting would stretch, as a call that writes to it must. */
  lam_bool exact_outputs;
} lam_apply_options;

/* Matches and broadcasts `count` inputs, and infers the outputs.
 * Errors: LAM_ERROR_TYPE if the arguments do not match or broadcast; LAM_ERROR_VALUE for a wrong
 * count, an abstract argument, or an output that the inputs do not determine; LAM_ERROR_UNSUPPORTED
 * if a var or array dimension would be repeated, which no type can say; those of `find_extent`,
 * which runs on the calling thread. */
LAM_API lam_error* lam_type_apply(const lam_type* signature, const lam_type* const* inputs,
                                  int64_t count, const lam_apply_options* options,
                                  lam_application** out);
/* Frees it, and drops its references to types. */
LAM_API void lam_application_release(lam_application* application);

/* The number of dimensions that the ellipsis took. */
LAM_API int32_t lam_application_outer_dims(const lam_application* application);
/* How many of its types are inputs, and how many outputs. */
LAM_API int64_t lam_application_input_count(const lam_application* application);
LAM_API int64_t lam_application_output_count(const lam_application* application);
/* The inputs as they are after broadcasting, and then the outputs. */
LAM_API const lam_type* lam_application_type(const lam_application* application, int64_t position);
/* The extent that a symbolic dimension stands for, or -1. */
LAM_API int64_t lam_application_extent(const lam_application* application, const char* name,
                                       size_t size);

/* The kinds of loop that all the arguments allow, as bits, with their names in text. */
enum {
  LAM_LOOP_GENERAL = 1 << 0, /* "Xnd": always */
  /* The core dimensions are: */
  LAM_LOOP_STRIDED = 1 << 1, /* "Strided": fixed */
  LAM_LOOP_FORTRAN = 1 << 2, /* "Fortran": F-contiguous */
  LAM_LOOP_C = 1 << 3,       /* "C": C-contiguous */
  /* Together with the last outer dimension, they are: */
  LAM_LOOP_OUTER_STRIDED = 1 << 4,  /* "OptS": fixed */
  LAM_LOOP_OUTER_C = 1 << 5,        /* "OptC": C-contiguous */
  LAM_LOOP_OUTER_C_OR_ZERO = 1 << 6 /* "OptZ": the same, or a C-contiguous core with step 0 */
};
/* The LAM_LOOP_* that hold. */
LAM_API uint32_t lam_application_loops(const lam_application* application);
/* The same as text, such as "C|Fortran|Strided|Xnd". */
LAM_API const char* lam_application_loops_text(const lam_application* application);

#endif
