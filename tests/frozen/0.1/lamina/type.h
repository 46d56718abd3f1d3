/* Types: parsing, printing, inspecting and comparing. docs/types.md has the language.
 *
 * Ownership: a type is reference counted. The types, names and levels that accessors return belong
 * to it; retain a type to keep it longer.
 * Threads: types are immutable and shared. */
#ifndef LAMINA_TYPE_H
#define LAMINA_TYPE_H

#include "lamina/base.h"

typedef struct lam_type lam_type;

enum {
  LAM_MAX_DIMS = 128,    /* dimensions in one run, and arguments of a signature */
  LAM_MAX_NESTING = 256, /* depth of types, values and expression text */
  LAM_MAX_TYPE_TEXT = 64 * 1024 * 1024,
  LAM_MAX_TYPE_NODES = 4000000 /* with typedefs and shared parts written out */
};

/* What the outermost node of a type is. */
enum {
  LAM_TAG_BOOL = 1,
  LAM_TAG_INT8 = 2,
  LAM_TAG_INT16 = 3,
  LAM_TAG_INT32 = 4,
  LAM_TAG_INT64 = 5,
  LAM_TAG_UINT8 = 6,
  LAM_TAG_UINT16 = 7,
  LAM_TAG_UINT32 = 8,
  LAM_TAG_UINT64 = 9,
  LAM_TAG_BFLOAT16 = 10,
  LAM_TAG_FLOAT16 = 11,
  LAM_TAG_FLOAT32 = 12,
  LAM_TAG_FLOAT64 = 13,
  LAM_TAG_BCOMPLEX32 = 14,
  LAM_TAG_COMPLEX32 = 15,
  LAM_TAG_COMPLEX64 = 16,
  LAM_TAG_COMPLEX128 = 17,

  LAM_TAG_CHAR = 32,
  LAM_TAG_FIXED_STRING = 33,
  LAM_TAG_FIXED_BYTES = 34,
  LAM_TAG_STRING = 35, /* a 16-byte slot aligned to 8, laid out as an Arrow string view */
  LAM_TAG_BYTES = 36,  /* likewise */
  LAM_TAG_CATEGORICAL = 37,

  LAM_TAG_TUPLE = 48,
  LAM_TAG_RECORD = 49,
  LAM_TAG_UNION = 50,
  LAM_TAG_REF = 51,
  LAM_TAG_CONSTRUCTOR = 52,
  LAM_TAG_TYPEDEF = 53,

  LAM_TAG_FIXED_DIM = 64,
  LAM_TAG_VAR_DIM = 65,
  LAM_TAG_ARRAY_DIM = 66, /* an opaque 16-byte slot aligned to 8 */
  LAM_TAG_SYMBOLIC_DIM = 67,
  LAM_TAG_ELLIPSIS_DIM = 68,
  LAM_TAG_VAR_ELLIPSIS_DIM = 69,
  LAM_TAG_ARRAY_ELLIPSIS_DIM = 70,

  LAM_TAG_VARIABLE = 80,
  LAM_TAG_ANY_KIND = 81,
  LAM_TAG_SCALAR_KIND = 82,
  LAM_TAG_SIGNED_KIND = 83,
  LAM_TAG_UNSIGNED_KIND = 84,
  LAM_TAG_FLOAT_KIND = 85,
  LAM_TAG_COMPLEX_KIND = 86,
  LAM_TAG_FIXED_STRING_KIND = 87,
  LAM_TAG_FIXED_BYTES_KIND = 88,

  LAM_TAG_SIGNATURE = 96,
  LAM_TAG_MODULE = 97
};

/* Properties of a type, as bits. */
enum {
  /* Of the outermost node. */
  LAM_TYPE_OPTIONAL = 1 << 0,
  LAM_TYPE_LITTLE_ENDIAN = 1 << 1, /* marked `<` or `=` */
  LAM_TYPE_BIG_ENDIAN = 1 << 2,    /* marked `>` */
  LAM_TYPE_SCALAR = 1 << 3,        /* in the kind `Scalar` */
  LAM_TYPE_SIGNED = 1 << 4,
  LAM_TYPE_UNSIGNED = 1 << 5,
  LAM_TYPE_FLOAT = 1 << 6,
  LAM_TYPE_COMPLEX = 1 << 7,
  LAM_TYPE_VARIADIC = 1 << 8,
  LAM_TYPE_DEMANDS_C = 1 << 9,  /* `C[...]` */
  LAM_TYPE_DEMANDS_F = 1 << 10, /* `F[...]` */
  /* Of the whole type, looking through typedefs. */
  LAM_TYPE_CONCRETE = 1 << 16,
  LAM_TYPE_C_CONTIGUOUS = 1 << 17,
  LAM_TYPE_F_CONTIGUOUS = 1 << 18,
  LAM_TYPE_VAR_CONTIGUOUS = 1 << 19,
  LAM_TYPE_HAS_OPTIONAL = 1 << 20, /* `?` anywhere */
  LAM_TYPE_HAS_POINTERS = 1 << 21, /* `string`, `bytes`, `ref` or `array` anywhere */
  LAM_TYPE_HAS_VAR = 1 << 22       /* `var` anywhere */
};

enum {
  LAM_ENCODING_ASCII = 1,
  LAM_ENCODING_UTF8 = 2,
  LAM_ENCODING_UTF16 = 3,
  LAM_ENCODING_UTF32 = 4,
  LAM_ENCODING_UCS2 = 5
};

/* ---- Text ---- */

/* Parses text such as "3 * {x: float64}". Errors: LAM_ERROR_SYNTAX, or LAM_ERROR_VALUE for text
 * that is well formed but means no type; both have a byte offset and show the place. */
LAM_API lam_error* lam_type_parse(const char* text, size_t size, lam_type** out);

enum {
  LAM_STYLE_CANONICAL = 0, /* one line, without steps, offsets and alignments */
  LAM_STYLE_LOSSLESS = 1,  /* one line that parses back to an equal type */
  LAM_STYLE_INDENTED = 2,  /* canonical, a field to a line */
  LAM_STYLE_TREE = 3       /* every node with its layout */
};
/* The type as text, in one of LAM_STYLE_*.
 * Errors: LAM_ERROR_VALUE if the text would be longer than LAM_MAX_TYPE_TEXT. */
LAM_API lam_error* lam_type_print(const lam_type* type, int32_t style, lam_string** out);

/* ---- Lifetime and identity ---- */

/* Add and drop a reference. The last release frees the type. */
LAM_API void lam_type_retain(const lam_type* type);
LAM_API void lam_type_release(const lam_type* type);

/* Structural equality, layout included. Equal types have equal hashes. */
LAM_API lam_bool lam_type_equal(const lam_type* left, const lam_type* right);
LAM_API uint64_t lam_type_hash(const lam_type* type);

/* ---- Nodes. An accessor gives zero or NULL for a node that lacks the property. ---- */

/* One of LAM_TAG_*, and the LAM_TYPE_* that hold. */
LAM_API int32_t lam_type_tag(const lam_type* type);
LAM_API uint32_t lam_type_flags(const lam_type* type);

/* Children: the one type inside a dimension, ref, constructor or module; the definition of a
 * typedef (as instantiated); the members of a tuple, record or union; the inputs and then the
 * outputs of a signature. */
LAM_API int64_t lam_type_child_count(const lam_type* type);
LAM_API const lam_type* lam_type_child(const lam_type* type, int64_t position);
/* A record's field name or a union's tag. NUL-terminated; `size` may be NULL. */
LAM_API const char* lam_type_child_name(const lam_type* type, int64_t position, size_t* size);
/* The position of that name, or -1. Constant time on average. */
LAM_API int64_t lam_type_find_child(const lam_type* type, const char* name, size_t size);
/* The byte offset and alignment of a member of a concrete tuple, record or union. */
LAM_API int64_t lam_type_child_offset(const lam_type* type, int64_t position);
LAM_API int64_t lam_type_child_align(const lam_type* type, int64_t position);
/* How many of a signature's children are inputs. */
LAM_API int64_t lam_type_input_count(const lam_type* type);

/* The name of a typedef, constructor, variable, symbolic dimension, named ellipsis or module. */
LAM_API const char* lam_type_name(const lam_type* type);
/* The extent of a fixed dimension, the code units of a fixed_string, the size of fixed_bytes. */
LAM_API int64_t lam_type_extent(const lam_type* type);
/* The step of a concrete fixed dimension, in innermost elements; above a var or array dimension,
 * in that dimension's lists. */
LAM_API int64_t lam_type_step(const lam_type* type);
/* The offsets of a concrete var dimension; `*count` is one more than the number of its lists. */
LAM_API const int64_t* lam_type_offsets(const lam_type* type, int64_t* count);
/* LAM_ENCODING_* of a char or fixed_string. */
LAM_API int32_t lam_type_encoding(const lam_type* type);
/* The alignment of the data that a `bytes` value points to. */
LAM_API int64_t lam_type_target_align(const lam_type* type);

enum { LAM_LEVEL_NA = 0, LAM_LEVEL_INTEGER = 1, LAM_LEVEL_FLOAT = 2, LAM_LEVEL_TEXT = 3 };

/* One level of a categorical. Its layout is frozen. */
typedef struct lam_level {
  int64_t kind; /* LAM_LEVEL_* */
  int64_t integer;
  double real;
  const char* text;
  size_t size;
} lam_level;

/* The levels of a categorical, in their order. */
LAM_API int64_t lam_type_level_count(const lam_type* type);
LAM_API const lam_level* lam_type_level(const lam_type* type, int64_t position);
/* The position of the level of that kind and value, or -1. Constant time on average. */
LAM_API int64_t lam_type_find_level(const lam_type* type, const lam_level* level);

/* ---- Layout ---- */

/* The number of leading dimensions, an ellipsis counting as one, and what is left under them.
 * Both work on abstract types too. */
LAM_API int32_t lam_type_ndim(const lam_type* type);
LAM_API const lam_type* lam_type_dtype(const lam_type* type);
/* The dtype, looking through typedefs and the dimensions inside them. */
LAM_API const lam_type* lam_type_hidden_dtype(const lam_type* type);

/* In bytes, or -1 for an abstract type. */
LAM_API int64_t lam_type_datasize(const lam_type* type);
LAM_API int64_t lam_type_itemsize(const lam_type* type);
LAM_API int64_t lam_type_align(const lam_type* type);

/* Write ndim extents, or byte strides. Errors: LAM_ERROR_TYPE unless the type is concrete and all
 * its dimensions are fixed. */
LAM_API lam_error* lam_type_shape(const lam_type* type, int64_t* shape);
LAM_API lam_error* lam_type_strides(const lam_type* type, int64_t* strides);

#endif
