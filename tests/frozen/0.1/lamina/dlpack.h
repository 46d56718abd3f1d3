/* DLPack tensors, versioned (1.x) and legacy, both ways. docs/exchange.md says what is shared.
 *
 * This header only names DLPack's structs, so it may come before or after any release of DLPack's
 * own. To look inside a tensor, include that one, or lamina/dlpack_structs.h if you have none.
 *
 * Ownership: whoever ends up with a tensor calls its deleter, once. Until then it keeps its memory
 * alive.
 * Threads: a deleter may run on any thread. Exporting reads the array, by the rules of
 * lamina/array.h. */
#ifndef LAMINA_DLPACK_H
#define LAMINA_DLPACK_H

#include "lamina/array.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Makes a view of the tensor, read-only if its flag says so. The tensor is taken over, *even if
 * the call fails*: its deleter runs once, on any thread, after the last view has gone. A tensor on
 * a GPU must be ready for lam_device_stream: give the producer that, or call lam_device_run_after.
 * Errors: LAM_ERROR_UNSUPPORTED for another major version, a sort of device or an element type
 * that Lamina lacks; LAM_ERROR_VALUE for a malformed tensor. */
LAM_API lam_error* lam_array_from_dlpack(struct DLManagedTensorVersioned* tensor, lam_array** out);
/* The same for a tensor without version or flags. The view is writable.
 * Errors: those of lam_array_from_dlpack. */
LAM_API lam_error* lam_array_from_dlpack_legacy(struct DLManagedTensor* tensor, lam_array** out);

enum { LAM_DLPACK_COPY_IF_NEEDED = 0, LAM_DLPACK_COPY_NEVER = 1, LAM_DLPACK_COPY_ALWAYS = 2 };

typedef struct lam_dlpack_export_options {
  size_t struct_size;
  int32_t copy; /* LAM_DLPACK_COPY_* */
  /* For an array on a GPU, the consumer's stream, which is made to wait for the values: 0 or 1 for
   * the legacy default stream, 2 for the per-thread one, -1 for none, or else its handle. */
  int64_t stream;
} lam_dlpack_export_options;

/* Makes a tensor of a rectangular array of numbers or bool, flagged as read-only or as a copy if
 * it is one. The caller calls its deleter, on any thread. Errors: LAM_ERROR_TYPE for another sort
 * of array; LAM_ERROR_VALUE if a value is missing, or a copy is needed and not allowed. */
LAM_API lam_error* lam_array_to_dlpack(const lam_array* array,
                                       const lam_dlpack_export_options* options,
                                       struct DLManagedTensorVersioned** out);
/* The same for a tensor without flags, for which a read-only array needs a copy.
 * Errors: those of lam_array_to_dlpack. */
LAM_API lam_error* lam_array_to_dlpack_legacy(const lam_array* array,
                                              const lam_dlpack_export_options* options,
                                              struct DLManagedTensor** out);

#endif
