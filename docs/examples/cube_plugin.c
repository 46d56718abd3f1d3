/* The least that a plug-in needs: one loop, and the entry point that registers it.
 *
 *   cc -shared -fPIC $(pkg-config --cflags lamina) cube_plugin.c -o cube_plugin.so
 *   lamina --plugin cube_plugin.so eval --json 'cube([[2, None], [], [3]])'
 */
#include <lamina/plugin.h>

static lam_error* cube(void* context, void* const* tiles, int64_t count) {
  const double* x = tiles[0];
  double* result = tiles[1];
  (void)context;
  for (int64_t i = 0; i < count; ++i) result[i] = x[i] * x[i] * x[i];
  return NULL;
}

LAM_API lam_error* lam_plugin_init(const lam_api* api, lam_table* table) {
  const lam_kernel kernel = {.struct_size = sizeof kernel,
                             .name = "cube",
                             .signature = "... * float64 -> ... * float64",
                             .element = cube};
  return api->lam_table_add_kernel(table, &kernel);
}

/* Output:
 * [[8.0, null], [], [27.0]]
 */
