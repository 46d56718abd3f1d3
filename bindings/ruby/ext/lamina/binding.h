/* What the parts of the extension share.
 *
 * Ruby raises by longjmp, from nearly any of its functions. So a handle never sits in a C variable
 * across one: it is written straight into the object that will own it, or into a Scratch. */
#ifndef LAMINA_RUBY_BINDING_H
#define LAMINA_RUBY_BINDING_H

#include <lamina/lamina.h>
#include <ruby.h>
#include <stdbool.h>

extern VALUE lamina_module;
extern VALUE native_module; /* Lamina::Native: what only the gem's own Ruby code calls */
extern VALUE type_class;
extern VALUE array_class;

/* ---- Errors and text (errors.c, text.c) ---- */

NORETURN(void raise_error(const lam_error* error));
NORETURN(void raise_and_release(lam_error* error));
NORETURN(void raise_value_error(VALUE message));

static inline void check(lam_error* error) {
  if (error != NULL) raise_and_release(error);
}

/* A String in UTF-8, of a String or a Symbol. */
VALUE to_utf8(VALUE text);
bool is_binary(VALUE string);
/* These release the lam_string. */
VALUE take_text(lam_string* string);
VALUE take_bytes(lam_string* string);
/* An Array of extents or strides, with nil for `unknown`. */
VALUE integer_list(const int64_t* numbers, int64_t count, int64_t unknown);

/* ---- Temporaries (scratch.c) ---- */

/* Owns what one call needs, at addresses that no thread and no compaction can change. It starts as
 * all zero. `scratch_end` frees everything; after an exception, the collector does. */
typedef struct {
  VALUE owner;
} Scratch;

void* scratch_bytes(Scratch* scratch, size_t count, size_t size);
/* A NUL-terminated copy, in UTF-8, of a String or a Symbol. */
const char* scratch_text(Scratch* scratch, VALUE text, size_t* size);
/* The bytes of a String that has no NUL in it, or NULL for nil. */
const char* scratch_c_string(Scratch* scratch, VALUE string);
/* Places for handles, which start as NULL. */
lam_array** scratch_arrays(Scratch* scratch, size_t count);
lam_expr** scratch_exprs(Scratch* scratch, size_t count);
lam_type** scratch_types(Scratch* scratch, size_t count);
lam_application** scratch_application(Scratch* scratch);
lam_block** scratch_block(Scratch* scratch);
lam_builder** scratch_builder(Scratch* scratch);
lam_reader** scratch_reader(Scratch* scratch);
/* Tells the collector of memory that the handles have gained. */
void scratch_weigh(Scratch* scratch, size_t bytes);
void scratch_end(Scratch* scratch);

/* ---- The GVL (gvl.c) ---- */

/* Taking the GVL back from a busy thread takes a whole time slice, so short work keeps it. */
enum { LONG_WORK = 1 << 16 /* elements */ };

/* One call of the library, which touches no Ruby object. */
typedef lam_error* (*Step)(void* const* arguments);

/* Runs a step, without the GVL if `is_long`. It raises for an interrupt, before the step or once
 * that has been stopped, and has then released the step's error. */
lam_error* run_once(bool is_long, Step step, void* const* arguments);
/* The same, but if memory runs out it collects garbage and tries once more. */
lam_error* run_step(bool is_long, Step step, void* const* arguments);

#define ARGUMENTS(...) ((void* const*)(const void*[]){__VA_ARGS__})
#define RUN(is_long, step, ...) check(run_step(is_long, step, ARGUMENTS(__VA_ARGS__)))

/* ---- Types (type.c) ---- */

bool is_type(VALUE object);
const lam_type* type_in(VALUE object);
/* An NDT, and the place to which the caller writes its handle. */
VALUE new_type(lam_type*** place);
VALUE wrap_type(const lam_type* type);
/* The handle of an NDT or of its text. The second gives NULL for nil. */
const lam_type* scratch_type(Scratch* scratch, VALUE type);
const lam_type* scratch_optional_type(Scratch* scratch, VALUE type);

/* ---- Arrays (object.c, footprint.c) ---- */

/* Its handles are set once, so they may be borrowed for as long as the object lives. */
typedef struct ArrayObject {
  lam_array* array;
  lam_array* readonly; /* stands for `array` once the object is frozen */
  size_t bytes;        /* that the collector has been told of */
  VALUE base;          /* of a view: the object that counts the bytes. Otherwise false */
  /* For fusion.c. */
  lam_expr* expr;
  lam_error* failure;
  struct ArrayObject* next;
  struct ArrayObject** link; /* what points to it in the list of pending arrays, or NULL */
  bool is_long;              /* evaluating it is worth releasing the GVL for */
  bool is_read;              /* an expression may read this object's memory */
  bool is_stored;            /* its values have gone straight into another array */
  bool is_wanted;            /* it has outlived a collection of dropped pending arrays */
} ArrayObject;

extern const rb_data_type_t array_kind;

static inline bool is_array(VALUE object) {
  return RB_TYPE_P(object, T_DATA) && RTYPEDDATA_P(object) &&
         RTYPEDDATA_TYPE(object) == &array_kind;
}

/* Raises TypeError for any other object. */
static inline ArrayObject* fields_of(VALUE object) {
  return is_array(object) ? RTYPEDDATA_DATA(object) : rb_check_typeddata(object, &array_kind);
}

ArrayObject* owner_of(VALUE object);
/* It evaluates an array that is pending. */
const lam_array* array_in(VALUE object);
/* These evaluate nothing. */
const lam_type* dtype_in(VALUE object);
const int64_t* shape_in(VALUE object, int32_t* ndim);
const lam_device* device_in(VALUE object);
/* Whether going through it is worth releasing the GVL for. */
bool is_large(VALUE object);

/* An XND without an array. Write one to its fields, then call `count_bytes` or `mark_as_view`. */
VALUE new_array(VALUE cls);
void count_bytes(ArrayObject* fields);
void mark_as_view(VALUE view, VALUE source);

/* The product of the extents, at most INT64_MAX, or -1 if one is ragged. */
int64_t element_count(int32_t ndim, const int64_t* shape);
/* About how many bytes a compact array takes. */
size_t footprint(const lam_array* array);

/* ---- Ruby's values (record.c, read.c) ---- */

/* Nil, true, false or a Numeric. Returns false for any other object. */
bool read_number(VALUE object, lam_value* value);
/* Says through `is_long` whether the value was large. */
const lam_builder* record_value(Scratch* scratch, VALUE value, bool* is_long);
/* The object itself, a view of the memory that it exports, or a new array of its value. */
VALUE to_array(VALUE object);
VALUE read_value(VALUE object);
/* The address of an array that is just one native number of this LAM_TAG_* on the host, or NULL. */
void* address_of_single(const lam_array* array, int32_t tag);

/* ---- Functions (function.c, call.c) ---- */

/* What a call needs to know of a function. It lives for ever. */
typedef struct {
  const lam_function* function;
  int64_t output_count;
  bool is_elementwise;
  bool is_reduction;
  bool is_view;
  bool repeats;
  int positional_count;
  int required_count;
  int parameter_count;
  struct {
    const lam_parameter* info;
    VALUE symbol;
  } parameters[];
} Callee;

/* NULL unless the object is a Lamina::Function. */
const lam_function* function_in(VALUE object);
/* An Array of the Functions of a table, which must live for ever. */
VALUE functions_of(const lam_table* table);
/* `keywords` is a Hash or nil. */
VALUE call_function(const Callee* callee, int argc, const VALUE* argv, VALUE keywords);

/* ---- Fusion (fusion.c) ---- */

bool is_fusing(void);
/* The expression of an array that waits for its values, or NULL. */
const lam_expr* pending_in(VALUE object);
/* Takes in an object whose `expr` has been written, and gives it its array if there is one yet. */
void adopt_expression(VALUE object, bool is_long);
void evaluate_pending(ArrayObject* fields);
void drop_expression(ArrayObject* fields);
/* Notes that an expression reads the object. */
void note_reader(VALUE object);
/* Evaluates the pending arrays that would change by a write to `target`, a part of `object`. */
void before_write(VALUE object, const lam_array* target);

/* ---- Other libraries' memory (memory_view.c, device.c) ---- */

VALUE import_memory_view(VALUE cls, VALUE exporter);
/* Hands back the MemoryViews whose last user has gone. */
void release_memory_views(void);
/* A device's name, or nil for the CPU. */
const lam_device* to_device(VALUE name);
/* The GPU of the first array on one among the items of an Array, or NULL. */
const lam_device* gpu_among(VALUE objects);
/* The array on that GPU, or as it is if no GPU can hold it. */
VALUE move_if_possible(VALUE array, const lam_device* gpu);
bool is_host_memory(const lam_array* array);

/* ---- The parts ---- */

void init_array(void);
void init_calling(void);
void init_devices(void);
void init_examples(void);
void init_exchange(void);
void init_files(void);
void init_functions(void);
void init_fusion(void);
void init_indexing(void);
void init_memory_view(void);
void init_object(void);
void init_reading(void);
void init_recording(void);
void init_type(void);
void init_type_making(void);

#endif
