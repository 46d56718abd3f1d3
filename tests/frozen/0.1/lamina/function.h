/* Functions: finding, describing and calling them. docs/functions.md has the rules.
 *
 * Every function is called the same way and describes its own parameters, so a binding offers all
 * of them, and those of later versions, by listing a table.
 *
 * Ownership: a function belongs to its table, as does all that its accessors return. The caller
 * releases each result of a call.
 * Threads: tables and functions are shared, even while kernels are being added. A call reads its
 * operands and writes its `out` by the rules of lamina/array.h. */
#ifndef LAMINA_FUNCTION_H
#define LAMINA_FUNCTION_H

#include "lamina/value.h"

/* Functions by name. NULL is the default table, which lives for ever. */
typedef struct lam_table lam_table;
typedef struct lam_function lam_function;

/* ---- Finding ---- */

/* The function of that name.
 * Errors: LAM_ERROR_VALUE for an unknown name, with a similar one if there is any. */
LAM_API lam_error* lam_table_find(const lam_table* table, const char* name, size_t size,
                                  const lam_function** out);
/* The functions in the order of their registration; NULL past the last. A table only grows. A
 * second name for a function is an entry of its own. */
LAM_API int64_t lam_table_function_count(const lam_table* table);
LAM_API const lam_function* lam_table_function(const lam_table* table, int64_t position);

/* ---- Describing. Text is NUL-terminated. ---- */

/* The name that lam_table_find knows it by. */
LAM_API const char* lam_function_name(const lam_function* function);
/* One sentence. */
LAM_API const char* lam_function_description(const lam_function* function);
/* The heading under which a reference lists it, such as "arithmetic". */
LAM_API const char* lam_function_family(const lam_function* function);
/* Its name and parameters as Python writes them: "sum(x, /, axis=None, *, dtype=None, ...)". */
LAM_API const char* lam_function_usage(const lam_function* function);

enum {
  LAM_FUNCTION_ELEMENTWISE = 1 << 0, /* broadcasts its operands, and maps element to element */
  LAM_FUNCTION_REDUCTION = 1 << 1,   /* removes the dimensions that `axis` names */
  LAM_FUNCTION_ALIAS = 1 << 2        /* a second name for another function */
};
/* The LAM_FUNCTION_* that hold. */
LAM_API uint32_t lam_function_flags(const lam_function* function);

/* A parameter has one or both of the first two. */
enum {
  LAM_PARAMETER_POSITIONAL = 1 << 0,
  LAM_PARAMETER_KEYWORD = 1 << 1,
  LAM_PARAMETER_OUTPUT = 1 << 2,  /* is written to, so a binding must not pass a copy */
  LAM_PARAMETER_REPEATED = 1 << 3 /* takes all further positional arguments, or none */
};

/* A binding passes a host value as its own kind if `accepts` has that kind: a number, nil, a
 * string, a type, an array. It passes a host list as INTS or ARRAYS if one of those is accepted,
 * and makes an ARRAY of whatever else it can. The rest it passes as it is, for the call to refuse.
 * Wherever TYPE is accepted so is TEXT, which is then parsed. */
typedef struct lam_parameter {
  size_t struct_size;
  const char* name;
  uint32_t flags;                 /* LAM_PARAMETER_* */
  uint32_t accepts;               /* bit `1 << k` for each LAM_VALUE_* kind k */
  const lam_value* default_value; /* NULL if the argument is required */
} lam_parameter;

/* Those that can be positional come first, in their order. NULL past the last. */
LAM_API int64_t lam_function_parameter_count(const lam_function* function);
LAM_API const lam_parameter* lam_function_parameter(const lam_function* function, int64_t position);

/* The most results that a call gives, or -1 if its arguments alone decide that. */
LAM_API int64_t lam_function_output_count(const lam_function* function);

/* The signatures of its kernels, such as "... * float64, ... * float64 -> ... * float64". The
 * engine promotes operands to them and lifts them over `?` and `var`. NULL past the last. */
LAM_API int64_t lam_function_kernel_count(const lam_function* function);
LAM_API const char* lam_function_kernel(const lam_function* function, int64_t position);

/* Where it runs: "cpu", and back ends such as "cuda", whether or not they are present. NULL past
 * the last. */
LAM_API const char* lam_function_device(const lam_function* function, int64_t position);

/* The value e for which f(e, x) is x, or NULL if there is none. */
LAM_API const lam_value* lam_function_identity(const lam_function* function);

/* ---- Calling ---- */

/* Writes the results to `results`, which has room for `capacity`, and their number to
 * `*result_count` unless that is NULL. A result that went into `out` is a new reference to that
 * array. The order in memory of any other result is not promised: read its strides.
 *
 * Errors: LAM_ERROR_TYPE for arguments that do not fit the parameters, or types without a kernel;
 * LAM_ERROR_VALUE for shapes that do not broadcast, a number that does not fit or arrays on
 * different devices; LAM_ERROR_INDEX for an axis out of range; LAM_ERROR_UNSUPPORTED on a device
 * where it does not run; those that the function or its kernel gives for the values. Too little
 * room is a LAM_ERROR_VALUE that does set `*result_count`. */
LAM_API lam_error* lam_function_call(const lam_function* function, const lam_value* arguments,
                                     int64_t argument_count, const lam_named* named,
                                     int64_t named_count, lam_array** results, int64_t capacity,
                                     int64_t* result_count);

/* The short way to call a function of the default table that has one result.
 * Errors: those of lam_table_find and of lam_function_call. */
LAM_API lam_error* lam_call(const char* name, size_t size, const lam_value* arguments,
                            int64_t argument_count, const lam_named* named, int64_t named_count,
                            lam_array** out);

#endif
