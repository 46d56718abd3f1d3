/* Types in other notations: the buffer formats of PEP 3118, and NumPy's and Numba's signatures.
 *
 * Ownership: the caller releases each type and string that these write.
 * Threads: all these may run at once. */
#ifndef LAMINA_TYPE_FORMAT_H
#define LAMINA_TYPE_FORMAT_H

#include "lamina/type.h"

/* Reads a format such as "T{<i:id:(3)d:xyz:}". Errors: LAM_ERROR_SYNTAX, LAM_ERROR_VALUE, or
 * LAM_ERROR_UNSUPPORTED for a code that has no type, such as an object; all show the place. */
LAM_API lam_error* lam_type_from_format(const char* text, size_t size, lam_type** out);

/* The same for the format of a real buffer, whose item size is known. Prefer it: NumPy leaves a
 * record's last padding out of the format, and ctypes before Python 3.12 all its padding.
 * Errors: those of lam_type_from_format; LAM_ERROR_VALUE if the format and the size together fit no
 * layout, or more than one. */
LAM_API lam_error* lam_type_from_buffer_format(const char* text, size_t size, int64_t itemsize,
                                               lam_type** out);

/* Writes the format of a concrete type, with all its padding. Errors: LAM_ERROR_VALUE for a type
 * that has none. */
LAM_API lam_error* lam_type_to_format(const lam_type* type, lam_string** out);

/* Writes a signature over numbers as a NumPy gufunc signature, "(N),(N)->()", and as a Numba core
 * type, "void(float64[:], float64[:], float64[:])". Errors: LAM_ERROR_VALUE for any other type. */
LAM_API lam_error* lam_type_to_nbformat(const lam_type* signature, lam_string** dimensions,
                                        lam_string** core);

#endif
