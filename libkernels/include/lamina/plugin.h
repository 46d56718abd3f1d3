/* Plug-ins: shared libraries that add kernels to a table. docs/kernels.md shows how to write one.
 *
 * A plug-in links no Lamina library, since the program that loads it may carry a renamed copy of
 * its own. It defines
 *
 *   LAM_API lam_error* lam_plugin_init(const lam_api* api, lam_table* table) { ... }
 *
 * and calls every function through `api`, as in `api->lam_table_add_kernel(table, &kernel)`. */
#ifndef LAMINA_PLUGIN_H
#define LAMINA_PLUGIN_H

#include "lamina/container.h"
#include "lamina/kernels.h"
#include "lamina/plugin_functions.h"
#include "lamina/types.h"

#ifdef __cplusplus
#define LAM_API_MEMBER(name) decltype(&::name) name; /* NOLINT(*-macro-parentheses) */
#else
#define LAM_API_MEMBER(name) __typeof__(&name) name; /* NOLINT(*-macro-parentheses) */
#endif

/* A pointer to each function of the C ABI, under its own name. It lives for ever. Releases only
 * append to it, so its size is its version. */
typedef struct lam_api {
  size_t struct_size;
  LAM_API_FUNCTIONS(LAM_API_MEMBER)
} lam_api;

#undef LAM_API_MEMBER

/* Whether the Lamina that loaded the plug-in is new enough to have this function. */
#define LAM_API_HAS(api, name) (offsetof(lam_api, name) < (api)->struct_size)

/* The type of lam_plugin_init. It is called for each table that the plug-in is loaded into, and
 * after a failure again at the next load. Adding a kernel that remains from the failed call then
 * succeeds: the first stays in use, so its context must outlive the failure, and both are released
 * with the table. */
typedef lam_error* (*lam_plugin_entry)(const lam_api* api, lam_table* table);

#endif
