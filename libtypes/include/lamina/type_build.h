/* Constructing types node by node. Every function makes the checks that the parser makes, and
 * reports LAM_ERROR_VALUE for what the language does not allow. */
#ifndef LAMINA_TYPE_BUILD_H
#define LAMINA_TYPE_BUILD_H

#include "lamina/type.h"

/* A type that has no parameters: bool, a number, string, bytes or a kind. `flags` may hold
 * LAM_TYPE_OPTIONAL and, where it has a meaning, one byte order. These types live for ever, and
 * there is one object for each: retaining and releasing them is free, and may be left out.
 * Returns NULL for any other tag. */
LAM_API const lam_type* lam_type_primitive(int32_t tag, uint32_t flags);

/* The same type with or without `?` on its outermost node. */
LAM_API lam_error* lam_type_with_optional(const lam_type* type, lam_bool optional, lam_type** out);

LAM_API lam_error* lam_type_new_char(int32_t encoding, lam_type** out);
LAM_API lam_error* lam_type_new_fixed_string(int64_t units, int32_t encoding, lam_type** out);
LAM_API lam_error* lam_type_new_fixed_bytes(int64_t size, int64_t align, lam_type** out);
LAM_API lam_error* lam_type_new_bytes(int64_t target_align, lam_type** out);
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
} lam_struct_options;

LAM_API lam_error* lam_type_new_tuple(const lam_member* members, int64_t count,
                                      const lam_struct_options* options, lam_type** out);
LAM_API lam_error* lam_type_new_record(const lam_member* members, int64_t count,
                                       const lam_struct_options* options, lam_type** out);
LAM_API lam_error* lam_type_new_union(const lam_member* members, int64_t count, lam_type** out);
LAM_API lam_error* lam_type_new_ref(const lam_type* target, lam_type** out);
LAM_API lam_error* lam_type_new_constructor(const char* name, size_t size, const lam_type* content,
                                            lam_type** out);

/* `extent * item`. A NULL `step` is the default one; a step needs a concrete item with no var or
 * array dimension in its run. */
LAM_API lam_error* lam_type_new_fixed(int64_t extent, const int64_t* step, const lam_type* item,
                                      lam_type** out);
/* `var * item`, copying `count` offsets; abstract if `offsets` is NULL. */
LAM_API lam_error* lam_type_new_var(const int64_t* offsets, int64_t count, const lam_type* item,
                                    lam_type** out);
/* `array * item`. */
LAM_API lam_error* lam_type_new_array(const lam_type* item, lam_type** out);

/* ---- Typedefs: global and permanent ---- */

/* Registers a name. Registering it twice is an error. */
LAM_API lam_error* lam_typedef(const char* name, size_t size, const lam_type* definition);
/* The nominal type of a registered name. Where `instance` is not NULL it must be concrete and
 * match the definition (LAM_ERROR_TYPE), and the result is concrete. */
LAM_API lam_error* lam_type_instantiate(const char* name, size_t size, const lam_type* instance,
                                        lam_type** out);

#endif
