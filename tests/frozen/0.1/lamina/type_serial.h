/* The binary form of a type, for files and pickles. docs/types.md has its layout.
 *
 * Ownership: the caller releases the string or the type, which keeps no pointer to the bytes.
 * Threads: all these may run at once. */
#ifndef LAMINA_TYPE_SERIAL_H
#define LAMINA_TYPE_SERIAL_H

#include "lamina/type.h"

/* Writes any type, concrete or abstract, with the definitions of the typedefs in it.
 * Errors: the usual. */
LAM_API lam_error* lam_type_serialize(const lam_type* type, lam_string** out);

/* Reads exactly `size` bytes back as an equal type, and registers those of its typedefs that are
 * new. lam_typedef may then still register each once, with the same definition.
 * Errors: LAM_ERROR_SYNTAX for damaged data, LAM_ERROR_UNSUPPORTED for a later version of the
 * form, LAM_ERROR_VALUE for a typedef that is registered with another definition. */
LAM_API lam_error* lam_type_deserialize(const void* data, size_t size, lam_type** out);

#endif
