/* What every Lamina header shares: the rules, linkage, the version, and owned strings.
 *
 * These rules hold for every function. The head of a header adds those of its own functions, under
 * the same three words, and a function's comment has its errors and any exception.
 *
 * Ownership: the prototype shows it.
 *  - Arguments are borrowed for the call. Lamina retains or copies what it keeps.
 *  - A `lam_x**` output gets a new reference, which the caller gives to lam_x_release. So does a
 *    lam_error* result. A `const lam_x**` output gets nothing to release.
 *  - Any other pointer that is returned is borrowed, and valid for as long as the argument lives.
 *  - A `release` callback is Lamina's to call only once the function that took it has succeeded.
 *    The structs of Arrow and DLPack, which carry their own, are taken over even on failure.
 *
 * Errors: a function that can fail returns a lam_error*, NULL on success. On failure its outputs
 * and targets are unchanged, but an interrupt or lack of memory may leave a target's values partly
 * written (docs/c.md). "The usual" errors may come from any of them, beside those it names:
 *  - LAM_ERROR_MEMORY and LAM_ERROR_INTERNAL;
 *  - LAM_ERROR_VALUE for a required pointer that is NULL, a negative count or extent, a number that
 *    is none of the constants asked for, or a size or depth past a limit;
 *  - LAM_ERROR_UNSUPPORTED for a flag or an option of a later version;
 *  - LAM_ERROR_DEVICE where a GPU takes part, and LAM_ERROR_CANCELLED if the call is interrupted.
 * Other functions cannot fail. For a NULL handle or a position out of range they give zero or NULL,
 * or -1 where that means "none". `retain` and `release` ignore NULL.
 *
 * Threads: any function may be called on any thread. A handle is "shared" if any number of threads
 * may pass it at once, to `retain` and `release` too.
 *
 * Text is UTF-8. Where it comes with a size, it needs no terminator and may hold NUL. A count
 * follows the pointers that it counts, except that `ndim` comes before `shape`.
 *
 * Later versions only add (docs/compatibility.md):
 *  - A struct that begins with `struct_size` can grow, and any other is frozen. In one of yours,
 *    zero all, set `struct_size` to its sizeof, then set the members you need. Zero is every
 *    option's default, and NULL means all defaults. In one of Lamina's, read only the members that
 *    lie within its `struct_size`.
 *  - Any set of constants can grow. Ignore flags that you do not know. Take an unknown error kind
 *    for a failure like any other, and an unknown code for LAM_CODE_NONE. An unknown tag, event or
 *    other kind comes only with data of a newer sort: refuse those data. */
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

/* The version of these headers. A later one has a greater number. */
#define LAM_VERSION_MAJOR 0
#define LAM_VERSION_MINOR 1
#define LAM_VERSION_PATCH 0
#define LAM_MAKE_VERSION(major, minor, patch) ((major) * 1000000 + (minor) * 1000 + (patch))
#define LAM_VERSION_NUMBER LAM_MAKE_VERSION(LAM_VERSION_MAJOR, LAM_VERSION_MINOR, LAM_VERSION_PATCH)

/* The version of the loaded library: as text such as "0.1.0", which lives for ever, and as a number
 * made by LAM_MAKE_VERSION. */
LAM_API const char* lam_version(void);
LAM_API int32_t lam_version_number(void);

/* Immutable bytes with one owner: printed text, or a binary form. Threads may read it together. */
typedef struct lam_string lam_string;

/* Copies `size` bytes. Errors: the usual. */
LAM_API lam_error* lam_string_new(const char* data, size_t size, lam_string** out);
/* The bytes, followed by a NUL that the size does not count. */
LAM_API const char* lam_string_data(const lam_string* string);
LAM_API size_t lam_string_size(const lam_string* string);
/* Frees it, and with it its bytes. */
LAM_API void lam_string_release(lam_string* string);

#endif
