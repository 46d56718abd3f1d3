/* Linear algebra. Its functions are called by name; docs/functions-linalg.md describes them. */
#ifndef LAMINA_LINALG_H
#define LAMINA_LINALG_H

#include "lamina/error.h"

/* One more code that refines LAM_ERROR_VALUE: a matrix is singular, is not positive definite, is
 * not finite where it has to be, or does not converge. */
enum { LAM_CODE_LINALG = 3 };

#endif
