/* Values: the arguments of functions. A value borrows what it points to. */
#ifndef LAMINA_VALUE_H
#define LAMINA_VALUE_H

#include "lamina/array.h"

/* What a value is, and the members that hold it. The other members are ignored.
 *
 * Host numbers, BOOL to COMPLEX, are weak: beside an array they take its type where that is of
 * their sort, so `int8 + 1` is int8 and `float32 * 0.5` is float32. */
enum {
  LAM_VALUE_NONE = 0,    /* as an operand, a missing value; as an option, "not given" */
  LAM_VALUE_ARRAY = 1,   /* `data` is a lam_array* */
  LAM_VALUE_BOOL = 2,    /* `integer` */
  LAM_VALUE_INT = 3,     /* `integer` */
  LAM_VALUE_UINT = 4,    /* `integer` holds the bits of a uint64_t; needed from 2^63 on */
  LAM_VALUE_BIG_INT = 5, /* an integer beyond int64_t and uint64_t; `real` is the nearest double */
  LAM_VALUE_FLOAT = 6,   /* `real` */
  LAM_VALUE_COMPLEX = 7, /* `real` and `imaginary` */
  LAM_VALUE_TEXT = 8,    /* `size` bytes of UTF-8 at `data` */
  LAM_VALUE_TYPE = 9,    /* `data` is a lam_type* */
  LAM_VALUE_INTS = 10,   /* `size` int64_t at `data`: a shape, or axes */
  LAM_VALUE_ARRAYS = 11, /* `size` pointers to lam_array at `data` */
  LAM_VALUE_FUNCTION = 12, /* `data` is a lam_function* */
  LAM_VALUE_EXPR = 13      /* `data` is a lam_expr*; only lam_expr_call takes it, for an array */
};

/* Its layout is frozen. All zero is NONE. */
typedef struct lam_value {
  int64_t kind; /* LAM_VALUE_* */
  const void* data;
  size_t size;
  int64_t integer;
  double real;
  double imaginary;
} lam_value;

/* An argument that is given by name. Its layout is frozen. */
typedef struct lam_named {
  const char* name;
  size_t name_size;
  lam_value value;
} lam_named;

#endif
