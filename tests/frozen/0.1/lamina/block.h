/* Blocks: the reference-counted memory that arrays are views of.
 *
 * Ownership: each array retains its blocks, and a block frees or gives back its memory when the
 * last reference goes.
 * Threads: blocks are shared. Nothing guards the bytes in them. */
#ifndef LAMINA_BLOCK_H
#define LAMINA_BLOCK_H

#include "lamina/base.h"

typedef struct lam_block lam_block;
/* Where a block lies: see lamina/device.h. NULL is the CPU. */
typedef struct lam_device lam_device;

enum {
  LAM_BLOCK_READONLY = 1 << 0, /* no array writes to it */
  LAM_BLOCK_ZEROED = 1 << 1    /* a request: fill the new block with zeros */
};

/* A source of memory of your own. Lamina copies this struct; `context` must outlive the blocks.
 * `allocate` returns NULL when it has no memory. Both may be called on any thread. */
typedef struct lam_allocator {
  size_t struct_size;
  void* (*allocate)(void* context, size_t size, size_t align);
  void (*deallocate)(void* context, void* data, size_t size, size_t align);
  void* context;
} lam_allocator;

/* Allocates `size` bytes, aligned to 64 or more. `allocator` is NULL for Lamina's own.
 * Errors: LAM_ERROR_VALUE for an allocator that lacks a callback, or gives misaligned memory. */
LAM_API lam_error* lam_block_new(int64_t size, uint32_t flags, const lam_allocator* allocator,
                                 lam_block** out);

/* Makes a block of your memory. `release(context)`, unless it is NULL, is called exactly once, on
 * any thread, after the last user has gone. It is not called if this function fails.
 * Errors: the usual. */
LAM_API lam_error* lam_block_wrap(void* data, int64_t size, uint32_t flags,
                                  void (*release)(void* context), void* context, lam_block** out);

/* Add and drop a reference. */
LAM_API void lam_block_retain(const lam_block* block);
LAM_API void lam_block_release(const lam_block* block);

/* Its first byte, its size in bytes, and LAM_BLOCK_READONLY if that holds. */
LAM_API void* lam_block_data(const lam_block* block);
LAM_API int64_t lam_block_size(const lam_block* block);
LAM_API uint32_t lam_block_flags(const lam_block* block);
/* Makes the block read-only for good, and with it every array that views it. */
LAM_API void lam_block_freeze(lam_block* block);

/* Where the items of an array lie in a block: item (i, j, ...) is at
 * offset + i * strides[0] + j * strides[1] + ... The unit is bytes for data. For validity it is
 * bits, laid out as in Arrow: least significant first, 1 for present. Its layout is frozen. */
typedef struct lam_place {
  const lam_block* block;
  int64_t offset;
  const int64_t* strides; /* in an argument, NULL means C order */
} lam_place;

#endif
