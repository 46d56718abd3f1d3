/* What every Lamina header shares: linkage, the version, and owned strings.
 *
 * Rules that hold for the whole C ABI unless a function says otherwise:
 *  - A function that can fail returns a lam_error*, NULL on success. On failure its outputs and
 *    targets are unchanged. Any of them may report LAM_ERROR_MEMORY, and LAM_ERROR_VALUE for a
 *    required pointer that is NULL.
 *  - Arguments are borrowed. A handle written to an output is a new reference that the caller
 *    releases. A pointer that is returned directly is borrowed from the argument.
 *  - Accessors that cannot fail return their value, and zero or NULL for a NULL handle.
 *    `retain` and `release` ignore NULL.
 *  - Text is UTF-8. Where it comes with a size, it needs no terminator and may hold NUL.
 *  - A struct that begins with `struct_size` can grow. Zero it, set `struct_size` to its sizeof,
 *    then set the members you need. Zero is every option's default, and NULL means all defaults.
 *  - Any function may be called from any thread. Immutable handles may be shared between threads.
 */
#ifndef LAMINA_BASE_H
#define LAMINA_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LAM_API extern "C" __attribute__((visibility("default")))
#else
#define LAM_API extern __attribute__((visibility("default")))
#endif

/* Zero is false, anything else true. Results are 0 or 1. */
typedef int32_t lam_bool;

typedef struct lam_error lam_error;

/* The version of the loaded library, such as "0.1.0". */
LAM_API const char* lam_version(void);

/* Immutable bytes with one owner: printed text, or a binary form. */
typedef struct lam_string lam_string;

/* Copies `size` bytes. */
LAM_API lam_error* lam_string_new(const char* data, size_t size, lam_string** out);
/* The bytes, followed by a NUL that the size does not count. */
LAM_API const char* lam_string_data(const lam_string* string);
LAM_API size_t lam_string_size(const lam_string* string);
LAM_API void lam_string_release(lam_string* string);

#endif
