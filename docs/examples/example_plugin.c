/* A plug-in with kernels of every form. It needs Lamina's headers, and none of its libraries:
 *
 *   cc -shared -fPIC $(pkg-config --cflags lamina) example_plugin.c -lm -o example_plugin.so
 *   lamina --plugin example_plugin.so eval --json 'euclidian_pdist([[0, 0], [3, 4], [6, 8]])'
 */
#include <complex.h>
#include <lamina/plugin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const lam_api* lam;

/* Keeps a call's error in `error`, and leaves by the label `done`. */
#define TRY(call)                            \
  do {                                       \
    if ((error = (call)) != NULL) goto done; \
  } while (0)

static lam_error* refuse(const char* message) {
  return lam->lam_error_new(LAM_ERROR_VALUE, LAM_CODE_NONE, -1, message, strlen(message));
}

/* ---- Element kernels: plain loops, to which Lamina adds strides, casts, ?, var and threads ----
 */

static lam_error* divmod10(void* context, void* const* tiles, int64_t count) {
  const int64_t* x = tiles[0];
  int64_t* quotients = tiles[1];
  int64_t* remainders = tiles[2];
  (void)context;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = x[i]; /* read first, since an output may be the input */
    const int64_t borrow = value % 10 < 0;
    quotients[i] = value / 10 - borrow;
    remainders[i] = value % 10 + 10 * borrow;
  }
  return NULL;
}

/* The quaternion a + bi + cj + dk is the matrix [[a + bi, c + di], [-c + di, a - bi]]. */
typedef struct {
  double complex at[2][2];
} quaternion;

static lam_error* multiply_quaternions(void* context, void* const* tiles, int64_t count) {
  (void)context;
  for (int64_t i = 0; i < count; ++i) {
    const quaternion p = ((const quaternion*)tiles[0])[i];
    const quaternion q = ((const quaternion*)tiles[1])[i];
    quaternion* product = (quaternion*)tiles[2] + i;
    for (int j = 0; j < 2; ++j) {
      for (int k = 0; k < 2; ++k) {
        product->at[j][k] = p.at[j][0] * q.at[0][k] + p.at[j][1] * q.at[1][k];
      }
    }
  }
  return NULL;
}

/* ---- Core kernels: whole rows or matrices, in batches ---- */

/* Element j of an item's first dimension. */
static char* at(const lam_core_operand* operand, int64_t item, int64_t j) {
  return (char*)operand->data + item * operand->step + (j != 0 ? j * operand->strides[0] : 0);
}

static lam_error* add_scalar(void* context, const lam_core_operand* x, int64_t count) {
  (void)context;
  for (int64_t item = 0; item < count; ++item) {
    const uint64_t scalar = *(uint64_t*)at(&x[1], item, 0); /* unsigned, so that sums wrap */
    for (int64_t j = 0; j < x[0].shape[0]; ++j) {
      *(uint64_t*)at(&x[2], item, j) = *(uint64_t*)at(&x[0], item, j) + scalar;
    }
  }
  return NULL;
}

static lam_error* count_pairs(void* context, const lam_core_operand* inputs, const char* name,
                              int64_t* extent) {
  const int64_t points = inputs[0].shape[0];
  (void)context, (void)name;
  if (points > INT32_MAX) return refuse("there are too many points");
  *extent = points * (points - 1) / 2;
  return NULL;
}

/* The signature demands C order, so the coordinates of a point lie side by side. */
static lam_error* euclidian_pdist(void* context, const lam_core_operand* x, int64_t count) {
  (void)context;
  for (int64_t item = 0; item < count; ++item) {
    int64_t pair = 0;
    for (int64_t j = 0; j < x[0].shape[0]; ++j) {
      for (int64_t k = j + 1; k < x[0].shape[0]; ++k) {
        const double* p = (double*)at(&x[0], item, j);
        const double* q = (double*)at(&x[0], item, k);
        double sum = 0;
        for (int64_t i = 0; i < x[0].shape[1]; ++i) sum += (p[i] - q[i]) * (p[i] - q[i]);
        *(double*)at(&x[1], item, pair++) = sqrt(sum);
      }
    }
  }
  return NULL;
}

/* A generator with a state is not thread-safe, so Lamina runs one such kernel at a time. */
typedef struct {
  uint64_t state;
  int outputs;
} generator;

static lam_error* draw(void* context, const lam_core_operand* x, int64_t count) {
  generator* self = context;
  for (int64_t item = 0; item < count; ++item) {
    for (int i = 0; i < self->outputs; ++i) {
      self->state = self->state * 6364136223846793005U + 1442695040888963407U;
      *(int32_t*)at(&x[i], item, 0) = (int32_t)(self->state >> 33);
    }
  }
  return NULL;
}

/* ---- General kernels: any types, through array views ---- */

static lam_error* finish(const lam_builder* builder, const char* text, lam_array** out) {
  lam_type* type = NULL;
  lam_error* error = lam->lam_type_parse(text, strlen(text), &type);
  const lam_build_options options = {.struct_size = sizeof options, .type = type};
  if (error == NULL) error = lam->lam_builder_finish(builder, &options, out);
  lam->lam_type_release(type);
  return error;
}

static lam_error* count_valid_missing(void* context, const lam_array* const* inputs,
                                      lam_array** outputs) {
  const lam_key field = {.kind = LAM_KEY_NAME, .name = "value", .name_size = 5};
  const int64_t rows = lam->lam_array_shape(inputs[0])[0];
  lam_error* error = NULL;
  lam_array* values = NULL;
  lam_block* bitmap = NULL;
  lam_builder* builder = NULL;
  int64_t offset = 0;
  (void)context;
  TRY(lam->lam_array_index(inputs[0], &field, 1, &values));
  TRY(lam->lam_array_validity(values, &bitmap, &offset));
  const int64_t valid = lam->lam_bits_count(lam->lam_block_data(bitmap), offset, 1, rows);
  TRY(lam->lam_builder_new(&builder));
  TRY(lam->lam_builder_begin_record(builder));
  TRY(lam->lam_builder_field(builder, "valid", 5));
  TRY(lam->lam_builder_add_int(builder, valid));
  TRY(lam->lam_builder_field(builder, "missing", 7));
  TRY(lam->lam_builder_add_int(builder, rows - valid));
  TRY(lam->lam_builder_end(builder));
  TRY(finish(builder, "{valid: int64, missing: int64}", &outputs[0]));
done:
  lam->lam_builder_release(builder);
  lam->lam_block_release(bitmap);
  lam->lam_array_release(values);
  return error;
}

typedef struct {
  int32_t target;
  int32_t cost;
} edge;

typedef struct {
  int64_t cost;
  int64_t previous; /* -1 until the node is reached */
} route;

/* Bellman and Ford's method. Node i has the edges from `offsets[i] - offsets[0]` on. */
static lam_error* find_routes(int64_t nodes, const int64_t* offsets, const edge* edges,
                              int64_t start, route* routes) {
  if (start < 0 || start >= nodes) return refuse("the start is not a node of the graph");
  for (int64_t i = 0; i < offsets[nodes] - offsets[0]; ++i) {
    if (edges[i].target < 0 || edges[i].target >= nodes) return refuse("an edge leaves the graph");
  }
  for (int64_t i = 0; i < nodes; ++i) routes[i] = (route){0, i == start ? start : -1};
  for (int64_t round = 0; round < nodes; ++round) {
    int changed = 0;
    for (int64_t from = 0; from < nodes; ++from) {
      for (int64_t i = offsets[from]; routes[from].previous >= 0 && i < offsets[from + 1]; ++i) {
        const edge next = edges[i - offsets[0]];
        const int64_t cost = routes[from].cost + next.cost;
        if (routes[next.target].previous >= 0 && routes[next.target].cost <= cost) continue;
        routes[next.target] = (route){cost, from};
        changed = 1;
      }
    }
    if (!changed) return NULL;
  }
  return refuse("the graph has a cycle of negative cost");
}

/* For each node, the cheapest path to it from the start, which is empty if there is none. */
static lam_error* shortest_paths(void* context, const lam_array* const* inputs,
                                 lam_array** outputs) {
  const lam_copy_options as_structs = {.struct_size = sizeof as_structs,
                                       .storage = LAM_STORAGE_STRUCTS};
  enum { CONTENT, ROWS, OFFSETS, VALUES, EDGES, HELD };
  lam_array* held[HELD] = {NULL};
  lam_error* error = NULL;
  lam_builder* builder = NULL;
  route* routes = NULL;
  int64_t* path = NULL;
  int64_t start = 0;
  (void)context;
  const lam_type* start_type = lam->lam_type_hidden_dtype(lam->lam_array_dtype(inputs[1]));
  lam->lam_convert(lam->lam_type_primitive(LAM_TAG_INT64, 0), &start, 0, start_type,
                   lam->lam_array_data(inputs[1]), 0, 1);
  TRY(lam->lam_array_content(inputs[0], &held[CONTENT]));
  TRY(lam->lam_array_plain(held[CONTENT], NULL, &held[ROWS]));
  TRY(lam->lam_array_unnest(held[ROWS], 0, &held[OFFSETS], &held[VALUES]));
  TRY(lam->lam_array_copy(held[VALUES], &as_structs, &held[EDGES]));
  const int64_t nodes = lam->lam_array_shape(held[ROWS])[0];
  routes = calloc((size_t)nodes + 1, sizeof *routes);
  path = calloc((size_t)nodes + 1, sizeof *path);
  TRY(routes != NULL && path != NULL ? NULL : lam->lam_error_out_of_memory());
  TRY(find_routes(nodes, lam->lam_array_data(held[OFFSETS]), lam->lam_array_data(held[EDGES]),
                  start, routes));
  TRY(lam->lam_builder_new(&builder));
  TRY(lam->lam_builder_begin_list(builder));
  for (int64_t end = 0; end < nodes; ++end) {
    int64_t first = nodes;
    for (int64_t node = end; routes[end].previous >= 0; node = routes[node].previous) {
      path[--first] = node;
      if (node == start) break;
    }
    TRY(lam->lam_builder_begin_list(builder));
    TRY(lam->lam_builder_add_ints(builder, path + first, nodes - first));
    TRY(lam->lam_builder_end(builder));
  }
  TRY(lam->lam_builder_end(builder));
  TRY(finish(builder, "var * var * node", &outputs[0]));
done:
  free(path);
  free(routes);
  lam->lam_builder_release(builder);
  for (int i = 0; i < HELD; ++i) lam->lam_array_release(held[i]);
  return error;
}

/* ---- Registering ---- */

/* Typedefs are global, so the program, or this plug-in for another table, may have made it. */
static lam_error* define(const char* name, const char* text) {
  lam_type* definition = NULL;
  lam_type* known = NULL;
  lam_error* error = NULL;
  TRY(lam->lam_type_parse(text, strlen(text), &definition));
  lam->lam_error_release(lam->lam_type_instantiate(name, strlen(name), NULL, &known));
  if (known == NULL || !lam->lam_type_equal(lam->lam_type_child(known, 0), definition)) {
    TRY(lam->lam_typedef(name, strlen(name), definition));
  }
done:
  lam->lam_type_release(known);
  lam->lam_type_release(definition);
  return error;
}

static lam_error* add(lam_table* table, lam_kernel kernel) {
  kernel.struct_size = sizeof kernel;
  kernel.family = "examples";
  return lam->lam_table_add_kernel(table, &kernel);
}

static lam_error* add_generator(lam_table* table, lam_kernel kernel, int outputs) {
  generator* self = malloc(sizeof *self);
  if (self == NULL) return lam->lam_error_out_of_memory();
  *self = (generator){(uint64_t)outputs, outputs};
  kernel.core = draw;
  kernel.context = self;
  kernel.release = free;
  lam_error* error = add(table, kernel);
  if (error != NULL) free(self);
  return error;
}

static const lam_kernel kernels[] = {
    {.name = "divmod10",
     .signature = "... * int64 -> ... * int64, ... * int64",
     .element = divmod10,
     .flags = LAM_KERNEL_THREAD_SAFE | LAM_KERNEL_NEVER_FAILS,
     .description = "The quotient and remainder of a division by ten."},
    {.name = "multiply",
     .signature = "... * quaternion128, ... * quaternion128 -> ... * quaternion128",
     .element = multiply_quaternions,
     .flags = LAM_KERNEL_THREAD_SAFE | LAM_KERNEL_NEVER_FAILS,
     .nanoseconds = 10,
     .description = "The product of quaternions."},
    {.name = "add_scalar",
     .signature = "... * N * int64, ... * int64 -> ... * N * int64",
     .core = add_scalar,
     .flags = LAM_KERNEL_THREAD_SAFE,
     .description = "Adds one number to each row."},
    {.name = "euclidian_pdist",
     .signature = "C[... * N * M * float64] -> ... * P * float64",
     .core = euclidian_pdist,
     .find_extent = count_pairs,
     .flags = LAM_KERNEL_THREAD_SAFE,
     .description = "The distance between each pair of points."},
    {.name = "count_valid_missing",
     .signature = "... * N * {index: int64, name: string, value: ?int64} ->"
                  "... * {valid: int64, missing: int64}",
     .general = count_valid_missing,
     .flags = LAM_KERNEL_THREAD_SAFE,
     .description = "How many records have a value, and how many have none."},
    {.name = "single_source_shortest_paths",
     .signature = "graph, node -> var * var * node",
     .general = shortest_paths,
     .flags = LAM_KERNEL_THREAD_SAFE,
     .description = "The cheapest path from one node to each node."},
    {.name = "single_source_shortest_paths",
     .signature = "graph, int64 -> var * var * node",
     .general = shortest_paths,
     .flags = LAM_KERNEL_THREAD_SAFE}};

LAM_API lam_error* lam_plugin_init(const lam_api* api, lam_table* table) {
  const lam_kernel one = {
      .name = "randint", .signature = "void -> int32", .description = "A random integer."};
  const lam_kernel three = {.name = "randtuple",
                            .signature = "void -> int32, int32, int32",
                            .description = "Three random integers."};
  lam_error* error = NULL;
  if (lam == NULL) lam = api; /* only once: kernels of another table may be reading it */
  TRY(define("quaternion128", "2 * 2 * complex128"));
  TRY(define("node", "int32"));
  TRY(define("cost", "int32"));
  TRY(define("graph", "var * var * (node, cost)"));
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; ++i) TRY(add(table, kernels[i]));
  TRY(add_generator(table, one, 1));
  TRY(add_generator(table, three, 3));
done:
  return error;
}

/* Output:
 * [5.0, 10.0, 5.0]
 */
