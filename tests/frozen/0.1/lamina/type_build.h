/* Constructing types node by node.
 *
 * Ownership: a new type retains the types in it, and copies names, levels and offsets.
 * Errors: every function makes the checks that the parser makes, so "the usual" include
 * LAM_ERROR_VALUE for what the language does not allow.
 * Threads: all these may run at once, and a typedef is visible to every thread. */
#ifndef LAMINA_TYPE_BUILD_H
#define LAMINA_TYPE_BUILD_H

#include "lamina/type.h"

/* A type that has no parameters: bool, a number, string, bytes or a kind. `flags` may hold
 * LAM_TYPE_OPTIONAL and, where it has a meaning, one byte order. These types live for ever, and
 * there is one object for each: retaining and releasing them is free, and may be left out.
 * Returns NULL for any other tag. */
LAM_API const lam_type* lam_type_primitive(int32_t tag, uint32_t flags);

/* The same type with or without `?` on its outermost node. Errors: the usual. */
LAM_API lam_error* lam_type_with_optional(const lam_type* type, lam_bool optional, lam_type** out);

/* `char(encoding)` and `fixed_string(units, encoding)`, for one of LAM_ENCODING_*.
 * Errors: the usual. */
LAM_API lam_error* lam_type_new_char(int32_t encoding, lam_type** out);
LAM_API lam_error* lam_type_new_fixed_string(int64_t units, int32_t encoding, lam_type** out);
/* `fixed_bytes(size=size, align=align)` and `bytes(align=target_align)`. Errors: the usual. */
LAM_API lam_error* lam_type_new_fixed_bytes(int64_t size, int64_t align, lam_type** out);
LAM_API lam_error* lam_type_new_bytes(int64_t target_align, lam_type** out);
/* `categorical(level, ...)`. Errors: the usual. */
LAM_API lam_error* lam_type_new_categorical(const lam_level* levels, int64_t count, lam_type** out);

/* One member of a tuple, record or union. Its layout is frozen. */
typedef struct lam_member {
  const lam_type* type;
  const char* name; /* any UTF-8; ignored in a tuple */
  size_t name_size;
  int64_t align; /* `|align=n|`, or 0 */
  int64_t pack;  /* `|pack=n|`, or 0 */
} lam_member;

typedef struct lam_struct_options {
  size_t struct_size;
  int64_t align;
  int64_t pack;
  lam_bool variadic;
  const int64_t* offsets; /* `|offset=n|` for each member, or NULL */
  int64_t size;           /* `size=n`, or 0 */
} lam_struct_options;

/* `(a, b)`, `{x: a, y: b}` and `[X of a | Y of b]`. Errors: the usual. */
LAM_API lam_error* lam_type_new_tuple(const lam_member* members, int64_t count,
                                      const lam_struct_options* options, lam_type** out);
LAM_API lam_error* lam_type_new_record(const lam_member* members, int64_t count,
                                       const lam_struct_options* options, lam_type** out);
LAM_API lam_error* lam_type_new_union(const lam_member* members, int64_t count, lam_type** out);
/* `ref(target)` and `Name(content)`. Errors: the usual. */
LAM_API lam_error* lam_type_new_ref(const lam_type* target, lam_type** out);
LAM_API lam_error* lam_type_new_constructor(const char* name, size_t size, const lam_type* content,
                                            lam_type** out);

/* `extent * item`. A NULL `step` is the default one; a step needs a concrete item with no var or
 * array dimension in its run. Errors: the usual. */
LAM_API lam_error* lam_type_new_fixed(int64_t extent, const int64_t* step, const lam_type* item,
                                      lam_type** out);
/* `var * item`, copying `count` offsets; abstract if `offsets` is NULL. There is one list for each
 * enclosing item of the run, so fixed extents put above it must divide the number of lists.
 * Errors: the usual. */
LAM_API lam_error* lam_type_new_var(const int64_t* offsets, int64_t count, const lam_type* item,
                                    lam_type** out);
/* `array * item`. Errors: the usual. */
LAM_API lam_error* lam_type_new_array(const lam_type* item, lam_type** out);
/* `!type`: the extents of a C-contiguous array in Fortran order. Errors: the usual. */
LAM_API lam_error* lam_type_new_fortran(const lam_type* type, lam_type** out);
/* The contiguous type that is left of a concrete one without its first `count` dimensions, with
 * `dtype` for its elements unless that is NULL. A var dimension keeps all its lists.
 * Errors: LAM_ERROR_TYPE for an abstract type, LAM_ERROR_INDEX for a count out of range. */
LAM_API lam_error* lam_type_at(const lam_type* type, int64_t count, const lam_type* dtype,
                               lam_type** out);

/* ---- Patterns. Their names, like a constructor's, begin with a capital letter. ---- */

/* `T`. Errors: the usual. */
LAM_API lam_error* lam_type_new_variable(const char* name, size_t size, lam_type** out);
/* `N * item`. Errors: the usual. */
LAM_API lam_error* lam_type_new_symbolic(const char* name, size_t size, const lam_type* item,
                                         lam_type** out);
/* `... * item`, `var... * item` or `array... * item`, by its LAM_TAG_*. Only the first may have a
 * name; a `size` of 0 is none. Errors: the usual. */
LAM_API lam_error* lam_type_new_ellipsis(int32_t tag, const char* name, size_t size,
                                         const lam_type* item, lam_type** out);
/* `C[type]` for LAM_TYPE_DEMANDS_C, `F[type]` for LAM_TYPE_DEMANDS_F. Errors: the usual. */
LAM_API lam_error* lam_type_new_demand(uint32_t demand, const lam_type* type, lam_type** out);
/* `inputs -> outputs`. Errors: the usual. */
LAM_API lam_error* lam_type_new_signature(const lam_type* const* inputs, int64_t input_count,
                                          const lam_type* const* outputs, int64_t output_count,
                                          lam_type** out);
/* `Name:: content`. Errors: the usual. */
LAM_API lam_error* lam_type_new_module(const char* name, size_t size, const lam_type* content,
                                       lam_type** out);

/* ---- Typedefs: global and permanent ---- */

/* Registers a name, and retains the definition for ever.
 * Errors: LAM_ERROR_VALUE if the name is taken, or is not one that a typedef may have. */
LAM_API lam_error* lam_typedef(const char* name, size_t size, const lam_type* definition);
/* The nominal type of a registered name, made concrete by `instance` unless that is NULL.
 * Errors: LAM_ERROR_VALUE for an unknown name; LAM_ERROR_TYPE if `instance` is abstract or does not
 * match the definition. */
LAM_API lam_error* lam_type_instantiate(const char* name, size_t size, const lam_type* instance,
                                        lam_type** out);

#endif
