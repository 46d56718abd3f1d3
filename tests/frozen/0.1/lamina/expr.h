/* Expressions: calls that are put off, so that many can run in one pass. docs/fusion.md has the
 * rules.
 *
 * An expression stands for the array that the same calls would have returned. Its dtype and shape
 * are known from the start. It is *pending* until it has been evaluated, which happens at most
 * once. It reads its operands' values at any time until then, so do not write to those in between
 * without lam_expr_evaluate_readers.
 *
 * Ownership: an expression is reference counted, and retains its operands while it is pending. What
 * its accessors return belongs to it. The tables of its functions must outlive it.
 * Threads: expressions are shared, and several threads may evaluate the same one. */
#ifndef LAMINA_EXPR_H
#define LAMINA_EXPR_H

#include "lamina/function.h"
#include "lamina/view.h"

typedef struct lam_expr lam_expr;

/* Add and drop a reference. Releasing a pending expression computes nothing. */
LAM_API void lam_expr_retain(const lam_expr* expr);
LAM_API void lam_expr_release(const lam_expr* expr);

/* ---- Building ---- */

/* The expression that is this array. Errors: the usual. */
LAM_API lam_error* lam_expr_of(const lam_array* array, lam_expr** out);

/* lam_function_call for expressions. A call that cannot be fused is a *boundary*: it evaluates its
 * operands and runs at once. So does a call with `out`, which it writes as lam_expr_store does.
 * Errors: those of lam_function_call, but any that depends on values or on the lengths of lists
 * may wait for the evaluation. */
LAM_API lam_error* lam_expr_call(const lam_function* function, const lam_value* arguments,
                                 int64_t argument_count, const lam_named* named,
                                 int64_t named_count, lam_expr** results, int64_t capacity,
                                 int64_t* result_count);

/* lam_array_index for expressions. Errors: those of lam_array_index and of lam_expr_evaluate. */
LAM_API lam_error* lam_expr_index(const lam_expr* expr, const lam_key* key, int64_t count,
                                  lam_expr** out);

/* ---- Inspecting ---- */

/* What lam_array_dtype and its kin would say of its array. They evaluate nothing. */
LAM_API const lam_type* lam_expr_dtype(const lam_expr* expr);
LAM_API int32_t lam_expr_ndim(const lam_expr* expr);
LAM_API const int64_t* lam_expr_shape(const lam_expr* expr);
LAM_API const lam_device* lam_expr_device(const lam_expr* expr);
/* Its array, or NULL while it is pending. */
LAM_API const lam_array* lam_expr_array(const lam_expr* expr);

/* ---- Evaluating ---- */

/* Gives each expression its array. They share what they have in common, and those of one shape
 * share a pass. Errors: those that the calls put off; the expressions that failed stay pending. */
LAM_API lam_error* lam_expr_evaluate(const lam_expr* const* exprs, int64_t count);

/* Evaluates at least those of the expressions that a write to `target` would change. A binding that
 * calls this before each write, with the expressions that its user holds, gives eager results.
 * Errors: those of lam_expr_evaluate. */
LAM_API lam_error* lam_expr_evaluate_readers(const lam_expr* const* exprs, int64_t count,
                                             const lam_array* target);

/* Writes the values into `target`, by the rules of a function's `out`, and without an array of
 * their own where it can. The expression may stay pending. Unless `out` is NULL, it gets the
 * expression that is `target`, for lam_expr_explain. Errors: those of lam_expr_evaluate;
 * LAM_ERROR_TYPE or LAM_ERROR_VALUE for a target that `out` could not be. */
LAM_API lam_error* lam_expr_store(const lam_expr* expr, const lam_array* target, lam_expr** out);

/* Evaluates the results, and describes for people the passes that made them, whenever those ran,
 * and their temporaries. The passes of `others`, which may be NULL, are listed too.
 * Errors: those of lam_expr_evaluate. */
LAM_API lam_error* lam_expr_explain(const lam_expr* const* results, int64_t count,
                                    const lam_expr* const* others, int64_t other_count,
                                    lam_string** out);

/* How many plans this process has compiled. A pass whose structure and types are in the cache,
 * which is bounded, adds none. */
LAM_API int64_t lam_expr_plan_count(void);

#endif
