/* Relations between types: matching a pattern, and finding a common type.
 *
 * Ownership: the caller releases the common type.
 * Threads: all these may run at once. */
#ifndef LAMINA_TYPE_MATCH_H
#define LAMINA_TYPE_MATCH_H

#include "lamina/type.h"

/* Whether `candidate` is concrete and one of the types that `pattern` stands for.
 * Errors: the usual. */
LAM_API lam_error* lam_type_match(const lam_type* pattern, const lam_type* candidate,
                                  lam_bool* out);

/* A type for the values of both: numbers and fixed strings widen, a place that is optional in
 * either is optional, and everything else must agree. Errors: LAM_ERROR_TYPE if there is none. */
LAM_API lam_error* lam_type_unify(const lam_type* left, const lam_type* right, lam_type** out);

#endif
