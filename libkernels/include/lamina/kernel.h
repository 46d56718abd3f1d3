/* Kernels of your own, and tables to hold them. docs/kernels.md has the rules.
 *
 * A callback returns NULL, or an error made with lam_error_new, which Lamina takes over and hands
 * to the caller with the function's name and the place. It must not throw or jump out.
 *
 * Ownership: a table is reference counted. What a callback is given is borrowed for that call.
 * Threads: tables are shared. LAM_KERNEL_THREAD_SAFE says where callbacks run. */
#ifndef LAMINA_KERNEL_H
#define LAMINA_KERNEL_H

#include "lamina/function.h"

/* ---- Tables ---- */

enum { LAM_TABLE_BUILTINS = 1 << 0 /* starts with Lamina's own functions, and not empty */ };

/* A table that shares nothing with any other. Its functions live as long as it does.
 * Errors: the usual. */
LAM_API lam_error* lam_table_new(uint32_t flags, lam_table** out);
/* Add and drop a reference. The last release calls the `release` of each kernel. */
LAM_API void lam_table_retain(const lam_table* table);
LAM_API void lam_table_release(const lam_table* table);

/* ---- The three forms of kernel ---- */

enum { LAM_MAX_OPERANDS = 8 /* a kernel's inputs and outputs together */ };

/* Maps `count` elements. `tiles` has the inputs and then the outputs, each dense, aligned and in
 * the host's byte order. An input may hold any bits where a value is missing, and an error about
 * those is ignored. After an error the loop runs again on parts of the tile, to find the place. */
typedef lam_error* (*lam_element_loop)(void* context, void* const* tiles, int64_t count);

/* An operand of a core loop. Its layout is frozen. The element (j, k) of item i is at
 * `(char*)data + i * step + j * strides[0] + k * strides[1]`, aligned and in the host's order. */
typedef struct lam_core_operand {
  void* data;
  int64_t step;
  int64_t ndim; /* of the core, as in the signature */
  const int64_t* shape;
  const int64_t* strides;
} lam_core_operand;

/* Computes `count` items that have the same core shapes. `operands` has the inputs and then the
 * outputs, which overlap nothing and must be written in full. After an error the loop runs again
 * on single items, to find the place. */
typedef lam_error* (*lam_core_loop)(void* context, const lam_core_operand* operands, int64_t count);

/* Gives the extent of `name`, an output's dimension that no input has, for inputs of these core
 * shapes. Their `data` and `strides` are NULL. */
typedef lam_error* (*lam_core_extent)(void* context, const lam_core_operand* inputs,
                                      const char* name, int64_t* extent);

/* Computes one item from read-only views of the inputs' cores, and writes a new reference to each
 * of `outputs`, which start as NULL. Lamina releases those even after an error. */
typedef lam_error* (*lam_general_kernel)(void* context, const lam_array* const* inputs,
                                         lam_array** outputs);

/* A core loop for operands on a GPU. It queues its work on lam_device_stream(device), and need not
 * wait. The device's primary context is current. */
typedef lam_error* (*lam_launcher)(void* context, const lam_core_operand* operands, int64_t count,
                                   const lam_device* device);

/* ---- Registering ---- */

enum {
  /* Its callbacks may run on several threads at once. Without this they run on the calling thread,
   * and never at the same time as those of another such kernel. */
  LAM_KERNEL_THREAD_SAFE = 1 << 0,
  /* An element loop never returns an error, so it can write straight into `out`. An output tile
   * may then have the very address of an input tile. */
  LAM_KERNEL_NEVER_FAILS = 1 << 1
};

/* Text is NUL-terminated. Lamina copies it, and the identity. */
typedef struct lam_kernel {
  size_t struct_size;
  const char* name;      /* of its function: ASCII letters, digits and `_` */
  const char* signature; /* such as "... * N * float64 -> ... * float64" */
  /* One of these three, unless the kernel is only for a GPU. */
  lam_element_loop element;
  lam_core_loop core;
  lam_general_kernel general;
  lam_core_extent find_extent; /* for a core loop whose signature needs it */
  void* context;
  /* Unless NULL, called once when the table goes, on any thread. It is not called if registering
   * fails, nor for the default table. */
  void (*release)(void* context);
  uint32_t flags; /* LAM_KERNEL_* */
  /* The rough time for an element, or for each element of an item, from which Lamina decides
   * whether threads would help. 0 means 1. */
  double nanoseconds;
  /* The first kernel of a function sets these, which may be NULL. */
  const char* description;
  const char* family;
  const lam_value* identity; /* a host number */
  /* The same kernel for the GPUs of a back end such as "cuda", in one of two forms. */
  const char* backend;
  /* Beside `element`: code that defines a function `element` of numbers. docs/cuda.md has the
   * rules. It is compiled when it is first used. */
  const char* source;
  lam_launcher launcher; /* beside `core` */
} lam_kernel;

/* Adds a kernel to the function of that name, or makes the function. Other threads may be calling
 * it meanwhile. Errors: those of lam_type_parse; LAM_ERROR_VALUE for a signature that does not
 * suit the form of kernel or the function's other kernels, or that the function has already. */
LAM_API lam_error* lam_table_add_kernel(lam_table* table, const lam_kernel* kernel);

/* Loads a plug-in (see lamina/plugin.h), which runs its code: load only files that you trust. The
 * file stays loaded for good, and loading it into the same table again does nothing.
 * Errors: LAM_ERROR_IO if it cannot be loaded; LAM_ERROR_VALUE if it is no plug-in; the plug-in's
 * own. The kernels that it had added then remain, and loading it again adds the rest. */
LAM_API lam_error* lam_table_load_plugin(lam_table* table, const char* path);

#endif
