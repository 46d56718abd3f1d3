/* Devices: GPUs and their memory. docs/cuda.md has the rules.
 *
 * NULL is the CPU. A GPU's work is queued on one stream, so a call may return before the work is
 * done; whatever reads values waits for them.
 *
 * Ownership: a device and its text live for ever, so nothing releases them. Its stream stays
 * Lamina's. A timestamp has one owner.
 * Errors: LAM_ERROR_DEVICE may also report a fault in work that was queued earlier. On
 * LAM_ERROR_MEMORY with LAM_CODE_DEVICE_MEMORY, a binding should collect its garbage and call once
 * more.
 * Threads: devices are shared, and all threads queue work on the same stream. */
#ifndef LAMINA_DEVICE_H
#define LAMINA_DEVICE_H

#include "lamina/array.h"

/* ---- Finding ---- */

/* Names are "cpu", "cuda:0" and so on, "cuda" for "cuda:0", and for other sorts of memory
 * "cuda:pinned", "cuda:managed" and "cuda:1:managed". The first call for a GPU loads its back end
 * and starts the driver. Errors: LAM_ERROR_VALUE for any other name; LAM_ERROR_DEVICE, which says
 * what is missing, if there is no such device. */
LAM_API lam_error* lam_device_find(const char* name, size_t size, const lam_device** out);
/* The GPUs that can be used, with their ordinary memory; NULL past the last. */
LAM_API const lam_device* lam_device_at(int64_t position);
/* The device whose memory this is, among those of a back end such as "cuda". Errors: those of
 * lam_device_find; LAM_ERROR_VALUE if the back end does not know the address. */
LAM_API lam_error* lam_device_locate(const char* backend, size_t size, const void* address,
                                     const lam_device** out);

/* ---- Describing. Text is NUL-terminated. ---- */

/* The name that lam_device_find knows it by. */
LAM_API const char* lam_device_name(const lam_device* device);
/* Its model and capabilities, for people. */
LAM_API const char* lam_device_description(const lam_device* device);
/* Its number within its back end. */
LAM_API int32_t lam_device_index(const lam_device* device);

enum {
  LAM_MEMORY_HOST = 0,
  LAM_MEMORY_DEVICE = 1,  /* the host must not touch it */
  LAM_MEMORY_MANAGED = 2, /* the host may, between lam_device_synchronize and the next call */
  LAM_MEMORY_PINNED = 3   /* host memory, which moves to and from a GPU fastest */
};
/* One of LAM_MEMORY_*. */
LAM_API int32_t lam_device_memory(const lam_device* device);
/* Where functions of arrays in this memory run, and put their results: a GPU with its ordinary
 * memory, or NULL for the CPU. */
LAM_API const lam_device* lam_device_processor(const lam_device* device);

/* ---- Arrays and blocks ---- */

/* Where the numbers and their validity bits lie. lam_array_data is an address there. */
LAM_API const lam_device* lam_array_device(const lam_array* array);
LAM_API const lam_device* lam_block_device(const lam_block* block);

/* A compact copy there, or the array itself if it is there already. A GPU holds numbers, and
 * tuples and records of them, under any `?`, fixed and `var` dimensions. The offsets of
 * lam_array_unnest are copied only once, and stay read-only. Errors: LAM_ERROR_TYPE for another
 * type. */
LAM_API lam_error* lam_array_to_device(const lam_array* array, const lam_device* device,
                                       lam_array** out);

/* lam_block_new and lam_block_wrap for a device's memory. `release` is called once the work that
 * was queued on the memory has ended, from a later call; lam_device_synchronize is one.
 * Errors: those of the two. */
LAM_API lam_error* lam_block_new_on(const lam_device* device, int64_t size, uint32_t flags,
                                    lam_block** out);
LAM_API lam_error* lam_block_wrap_on(const lam_device* device, void* data, int64_t size,
                                     uint32_t flags, void (*release)(void* context), void* context,
                                     lam_block** out);

/* Says that other streams may use the array's memory, which is then not reused before all work on
 * the device has ended. */
LAM_API void lam_array_lend(const lam_array* array);

/* ---- Order. For the CPU these do nothing. ---- */

/* Waits for all the work that Lamina has queued. Errors: the usual. */
LAM_API lam_error* lam_device_synchronize(const lam_device* device);
/* The stream of that work: a CUstream, or cudaStream_t, of the device's primary context. */
LAM_API void* lam_device_stream(const lam_device* device);
/* Makes Lamina's later work wait for what another stream has queued so far, and the reverse.
 * Neither makes the host wait. Errors: the usual. */
LAM_API lam_error* lam_device_run_after(const lam_device* device, void* stream);
LAM_API lam_error* lam_device_run_before(const lam_device* device, void* stream);

/* ---- Timing ---- */

/* The moment at which a device reaches this point of its work: an event. */
typedef struct lam_timestamp lam_timestamp;

/* Marks the end of the work queued so far, or for the CPU this moment. Errors: the usual. */
LAM_API lam_error* lam_timestamp_new(const lam_device* device, lam_timestamp** out);
/* Frees it, without waiting. */
LAM_API void lam_timestamp_release(lam_timestamp* timestamp);
/* Waits for both, and gives the time between them.
 * Errors: LAM_ERROR_VALUE if they are of different devices. */
LAM_API lam_error* lam_timestamp_seconds(const lam_timestamp* start, const lam_timestamp* end,
                                         double* out);

/* ---- The pool: freed memory of a GPU is kept for later arrays ---- */

/* In bytes. Set `struct_size`, and Lamina fills in as much as that. */
typedef struct lam_device_usage {
  size_t struct_size;
  int64_t total;
  int64_t available; /* to any program */
  int64_t in_use;    /* by Lamina's blocks */
  int64_t reserved;  /* by the pool, in use or not */
} lam_device_usage;

/* Fills in `usage`. Errors: LAM_ERROR_VALUE for the CPU and for pinned memory. */
LAM_API lam_error* lam_device_read_usage(const lam_device* device, lam_device_usage* usage);
/* Waits, and gives back to the driver what no block uses. Errors: the usual. */
LAM_API lam_error* lam_device_trim(const lam_device* device);

#endif
