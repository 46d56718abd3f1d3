/* Evaluating expression text, such as "mean(t.mass[::2] / 1000)". The syntax is Python's, and every
 * function of a table can be called. docs/expressions.md has the language.
 *
 * Ownership: the caller releases the array or the string.
 * Threads: all these may run at once. They read arrays by the rules of lamina/array.h. */
#ifndef LAMINA_EVAL_H
#define LAMINA_EVAL_H

#include "lamina/function.h"

typedef struct lam_eval_options {
  size_t struct_size;
  const lam_table* table; /* where functions are found; NULL is the default table */
  /* Unless NULL, a GPU for every call that can run there: its operands are moved to it, and its
   * `device` defaults to it. A call or selection of what a GPU cannot hold runs on the CPU. */
  const lam_device* device;
} lam_eval_options;

/* Evaluates the text, in which `names` stand for their values, in as few passes as lamina/expr.h
 * can. The result may be a view of one of those values. Several results, as of "min(x), max(x)" or
 * of a function with two outputs, come as one array that is a tuple of them; take them out with
 * lam_array_index.
 *
 * Errors: those of lam_eval_check and of the functions called; LAM_ERROR_VALUE for a name that is
 * unknown or given twice. An error in the text has a byte offset and shows the place. */
LAM_API lam_error* lam_eval(const char* text, size_t size, const lam_named* names,
                            int64_t name_count, const lam_eval_options* options, lam_array** out);

/* Evaluates it too, but gives what lam_expr_explain says of the passes and temporaries.
 * Errors: those of lam_eval. */
LAM_API lam_error* lam_eval_explain(const char* text, size_t size, const lam_named* names,
                                    int64_t name_count, const lam_eval_options* options,
                                    lam_string** out);

/* Only parses, so that a slip is found before data are loaded. Errors: LAM_ERROR_SYNTAX;
 * LAM_ERROR_VALUE for a number out of range, or brackets nested past LAM_MAX_NESTING. */
LAM_API lam_error* lam_eval_check(const char* text, size_t size);

#endif
