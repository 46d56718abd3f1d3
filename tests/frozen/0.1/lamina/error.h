/* The immutable objects that say why a call failed.
 *
 * Ownership: whoever is given an error releases it, once, or returns it from a callback.
 * Threads: an error may be read by many at once, and released by any. */
#ifndef LAMINA_ERROR_H
#define LAMINA_ERROR_H

#include "lamina/base.h"

/* Kinds of error. */
enum {
  LAM_ERROR_MEMORY = 1,      /* out of memory */
  LAM_ERROR_SYNTAX = 2,      /* text or a file that does not parse */
  LAM_ERROR_VALUE = 3,       /* the right type but a wrong value, or input past a limit */
  LAM_ERROR_TYPE = 4,        /* types that do not fit together */
  LAM_ERROR_INDEX = 5,       /* an index or axis out of range */
  LAM_ERROR_UNSUPPORTED = 6, /* a valid request that Lamina cannot serve */
  LAM_ERROR_IO = 7,          /* the operating system refused; the code is errno */
  LAM_ERROR_CANCELLED = 8,   /* a callback or an interrupt asked to stop */
  LAM_ERROR_INTERNAL = 9,    /* a fault in Lamina */
  LAM_ERROR_DEVICE = 10      /* a GPU is absent, or has failed */
};

/* Codes that refine a kind, which is LAM_ERROR_VALUE unless another is named. */
enum {
  LAM_CODE_NONE = 0,
  LAM_CODE_OVERFLOW = 1,      /* a number does not fit its target */
  LAM_CODE_MISSING_FIELD = 2, /* a record value lacks a field of its type */
  LAM_CODE_LINALG = 3,        /* a singular, indefinite, non-finite or non-converging matrix */
  LAM_CODE_DEVICE_MEMORY = 4  /* LAM_ERROR_MEMORY on a GPU */
};

/* Makes an error, for callbacks to return. Copies the message; `offset` is -1 where there is
 * none. Never returns NULL: without memory it returns the out-of-memory error. */
LAM_API lam_error* lam_error_new(int32_t kind, int32_t code, int64_t offset, const char* message,
                                 size_t size);
/* The one out-of-memory error. Allocates nothing; releasing it does nothing. */
LAM_API lam_error* lam_error_out_of_memory(void);

/* One of LAM_ERROR_*, and one of LAM_CODE_* or, for LAM_ERROR_IO, an errno. */
LAM_API int32_t lam_error_kind(const lam_error* error);
LAM_API int32_t lam_error_code(const lam_error* error);
/* The cause and the place, NUL-terminated, for people: its wording may change. A syntax error goes
 * on to show the line and a caret. */
LAM_API const char* lam_error_message(const lam_error* error);
/* The byte offset in the input, or -1. */
LAM_API int64_t lam_error_offset(const lam_error* error);
/* Frees it, and with it its message. */
LAM_API void lam_error_release(lam_error* error);

#endif
