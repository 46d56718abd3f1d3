/* ---- What all generated loops share. It includes nothing of the C library, whose names the
 * wrapped headers are free to reuse. ---- */
#include <lamina/plugin.h>

/* Holds every C integer, so that ranges can be checked by comparing. */
__extension__ typedef __int128 kg_wide;

enum { KG_MAX_DIMS = 8 };

static const lam_api* kg_api;

/* Keeps an error in `error`, and leaves by the label `done`. */
#define KG_TRY(call)                         \
  do {                                       \
    if ((error = (call)) != NULL) goto done; \
  } while (0)

static inline lam_error* kg_refuse(int32_t code, const char* message) {
  return kg_api->lam_error_new(LAM_ERROR_VALUE, code, -1, message, __builtin_strlen(message));
}

static inline lam_error* kg_refuse_status(const char* function, kg_wide status, const char* cause) {
  char text[1024];
  __builtin_snprintf(text, sizeof text, "%.200s failed with status %lld%s%.700s", function,
                     (long long)status, *cause != 0 ? ": " : "", cause);
  return kg_refuse(LAM_CODE_NONE, text);
}

/* ---- The arithmetic of expressions, which rounds down as Python's does ---- */

static inline kg_wide kg_min(kg_wide a, kg_wide b) { return a < b ? a : b; }
static inline kg_wide kg_max(kg_wide a, kg_wide b) { return a < b ? b : a; }

/* Python's `and` and `or`, which give an operand and compute `b` only if it is the one. The calls
 * keep compilers from warning about constants and comparisons in a condition. */
static inline kg_wide kg_same(kg_wide a) { return a; }
#define KG_AND(a, b) kg_same(kg_same(a) ? (b) : 0)
#define KG_OR(a, b) kg_same(__extension__(kg_same(a) ?: (b)))

static inline kg_wide kg_add(kg_wide a, kg_wide b, int* undefined) {
  *undefined |= __builtin_add_overflow(a, b, &a);
  return a;
}

static inline kg_wide kg_subtract(kg_wide a, kg_wide b, int* undefined) {
  *undefined |= __builtin_sub_overflow(a, b, &a);
  return a;
}

static inline kg_wide kg_multiply(kg_wide a, kg_wide b, int* undefined) {
  *undefined |= __builtin_mul_overflow(a, b, &a);
  return a;
}

static inline kg_wide kg_divide(kg_wide a, kg_wide b, int* undefined) {
  if (b == -1) return kg_subtract(0, a, undefined);
  *undefined |= b == 0;
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline kg_wide kg_remainder(kg_wide a, kg_wide b, int* undefined) {
  return kg_subtract(a, kg_multiply(kg_divide(a, b, undefined), b, undefined), undefined);
}

/* ---- Arrays, in the layout that the C function can take ---- */

typedef struct {
  int64_t ndim;
  int64_t size;     /* of an element */
  int is_fortran;   /* the first axis is the fastest */
  unsigned strided; /* a bit for each axis whose stride the function is told */
  int64_t shape[KG_MAX_DIMS];
  int64_t strides[KG_MAX_DIMS]; /* in elements */
  int64_t bytes;
  char* copy; /* NULL if the function works on the operand's own memory */
} kg_array;

static inline char* kg_item(const lam_core_operand* operand, int64_t item) {
  return (char*)operand->data + item * operand->step;
}

/* Takes the operand's strides if the function can. They must be positive, since libraries differ
 * on where a reversed vector starts, fit an int, and leave no two elements in one place. */
static inline int kg_adopt_strides(kg_array* array, const lam_core_operand* operand) {
  int64_t dense = 1;
  for (int64_t k = 0; k < array->ndim; ++k) {
    const int64_t axis = array->is_fortran ? k : array->ndim - 1 - k;
    const int64_t bytes = array->shape[axis] > 1 ? operand->strides[axis] : dense * array->size;
    const int64_t stride = bytes / array->size;
    const int is_free = (array->strided >> axis & 1U) != 0 && stride <= INT32_MAX;
    if (array->shape[axis] == 0 || bytes % array->size != 0) return 0;
    if (is_free ? stride < dense : stride != dense) return 0;
    array->strides[axis] = stride;
    dense = stride * array->shape[axis];
  }
  return 1;
}

/* Decides on the layout for a batch. Without an operand to work in, the array is always a copy. */
static inline lam_error* kg_prepare(kg_array* array, const kg_wide* shape,
                                    const lam_core_operand* operand) {
  for (int64_t axis = 0; axis < array->ndim; ++axis) {
    if (shape[axis] < 0 || shape[axis] > INT64_MAX) {
      return kg_refuse(LAM_CODE_NONE, "an argument's extent is negative or too large");
    }
    array->shape[axis] = (int64_t)shape[axis];
  }
  if (operand != NULL && kg_adopt_strides(array, operand)) return NULL;
  int64_t dense = 1;
  for (int64_t k = 0; k < array->ndim; ++k) {
    const int64_t axis = array->is_fortran ? k : array->ndim - 1 - k;
    array->strides[axis] = dense;
    if (__builtin_mul_overflow(dense, array->shape[axis] > 1 ? array->shape[axis] : 1, &dense)) {
      return kg_api->lam_error_out_of_memory();
    }
  }
  array->copy = __builtin_calloc((size_t)dense, (size_t)array->size);
  if (array->copy == NULL) return kg_api->lam_error_out_of_memory();
  array->bytes = dense * array->size;
  return NULL;
}

enum kg_direction { KG_LOAD, KG_STORE, KG_CLEAR };

/* Between the function's layout at `own` and an operand's at `theirs`, from this axis on. */
static inline void kg_move(const kg_array* array, int64_t axis, char* own, char* theirs,
                           const int64_t* strides, enum kg_direction direction) {
  const size_t size = (size_t)array->size;
  for (int64_t i = 0; i < array->shape[axis]; ++i) {
    char* here = own + i * array->strides[axis] * array->size;
    char* there = i > 0 ? theirs + i * strides[axis] : theirs;
    char* to = direction == KG_STORE ? there : here;
    const char* from = direction == KG_STORE ? here : there;
    if (axis + 1 < array->ndim) {
      kg_move(array, axis + 1, here, there, strides, direction);
    } else if (direction == KG_CLEAR) {
      __builtin_memset(to, 0, size);
    } else if (size == 8) {
      __builtin_memcpy(to, from, 8);
    } else {
      __builtin_memcpy(to, from, size);
    }
  }
}

/* The memory to pass for one item. It has the input's values or, without an input, zeros. */
static inline void* kg_open(const kg_array* array, const lam_core_operand* input,
                            const lam_core_operand* output, int64_t item) {
  char* own = array->copy != NULL ? array->copy : kg_item(output != NULL ? output : input, item);
  if (input == NULL && array->copy != NULL) {
    __builtin_memset(own, 0, (size_t)array->bytes);
  } else if (input == NULL) {
    kg_move(array, 0, own, own, output->strides, KG_CLEAR);
  } else if (array->copy != NULL || output != NULL) {
    kg_move(array, 0, own, kg_item(input, item), input->strides, KG_LOAD);
  }
  return own;
}

static inline void kg_close(const kg_array* array, const lam_core_operand* output, int64_t item) {
  if (array->copy != NULL) {
    kg_move(array, 0, array->copy, kg_item(output, item), output->strides, KG_STORE);
  }
}

/* ---- Registering ---- */

/* Adds all the kernels, or none if a name is taken: calls would then go to other code. */
static inline lam_error* kg_register(const lam_api* api, lam_table* table,
                                     const lam_kernel* kernels, size_t count) {
  if (kg_api == NULL) kg_api = api; /* only once: kernels of another table may be reading it */
  for (size_t i = 0; i < count; ++i) {
    const char* name = kernels[i].name;
    const lam_function* function = NULL;
    api->lam_error_release(api->lam_table_find(table, name, __builtin_strlen(name), &function));
    if (function == NULL) continue;
    char text[320];
    __builtin_snprintf(text, sizeof text,
                       "there is a function %.200s already; generate the plug-in with another "
                       "name for it, or with a prefix",
                       name);
    return kg_refuse(LAM_CODE_NONE, text);
  }
  lam_error* error = NULL;
  for (size_t i = 0; i < count && error == NULL; ++i) {
    error = api->lam_table_add_kernel(table, &kernels[i]);
  }
  return error;
}
