/* Ruby's values to arrays, through the builder, which limits the depth and so ends any cycle. */
#include "binding.h"

/* It needs ruby.h. */
#include <math.h>
#include <ruby/memory_view.h>

enum { RUN_LENGTH = 512 };

typedef struct {
  Scratch* scratch;
  lam_builder* builder;
  int64_t count;   /* of values, or of words in strings */
  int64_t weighed; /* as many of those as the collector has been told of */
  uint32_t steps;
  /* The dtype of the arrays in the value, which counts if it has only lists of such. */
  const lam_type* dtype;
  bool is_untyped;
  union {
    double floats[RUN_LENGTH];
    int64_t integers[RUN_LENGTH];
  } run;
} Recorder;

static void refuse_as_too_large(void) {
  static const char message[] = "a number is too large for any type";
  check(lam_error_new(LAM_ERROR_VALUE, LAM_CODE_OVERFLOW, -1, message, sizeof message - 1));
}

static double nearest_float(VALUE number) {
  const double nearest = NUM2DBL(number);
  if (isinf(nearest) && RTEST(rb_funcall(number, rb_intern("finite?"), 0))) refuse_as_too_large();
  return nearest;
}

static lam_value big_integer(VALUE number) {
  uint64_t magnitude = 0;
  const int sign =
      rb_integer_pack(number, &magnitude, 1, sizeof magnitude, 0, INTEGER_PACK_NATIVE_BYTE_ORDER);
  if (sign == 1) {
    return (lam_value){.kind = magnitude <= INT64_MAX ? LAM_VALUE_INT : LAM_VALUE_UINT,
                       .integer = (int64_t)magnitude};
  }
  if (sign == -1 && magnitude <= (uint64_t)INT64_MAX + 1) {
    return (lam_value){.kind = LAM_VALUE_INT, .integer = (int64_t)(0 - magnitude)};
  }
  const double nearest = rb_absint_size(number, NULL) > 128 ? INFINITY : rb_big2dbl(number);
  if (isinf(nearest)) refuse_as_too_large();
  return (lam_value){.kind = LAM_VALUE_BIG_INT, .real = nearest};
}

bool read_number(VALUE object, lam_value* value) {
  if (FIXNUM_P(object)) {
    *value = (lam_value){.kind = LAM_VALUE_INT, .integer = FIX2LONG(object)};
  } else if (RB_FLOAT_TYPE_P(object)) {
    *value = (lam_value){.kind = LAM_VALUE_FLOAT, .real = RFLOAT_VALUE(object)};
  } else if (NIL_P(object)) {
    *value = (lam_value){.kind = LAM_VALUE_NONE};
  } else if (object == Qtrue || object == Qfalse) {
    *value = (lam_value){.kind = LAM_VALUE_BOOL, .integer = object == Qtrue};
  } else if (RB_TYPE_P(object, T_BIGNUM)) {
    *value = big_integer(object);
  } else if (RB_TYPE_P(object, T_COMPLEX)) {
    *value = (lam_value){.kind = LAM_VALUE_COMPLEX,
                         .real = nearest_float(rb_complex_real(object)),
                         .imaginary = nearest_float(rb_complex_imag(object))};
  } else if (RTEST(rb_obj_is_kind_of(object, rb_cNumeric))) {
    *value = (lam_value){.kind = LAM_VALUE_FLOAT, .real = nearest_float(object)};
  } else {
    return false;
  }
  return true;
}

static lam_error* add_number(lam_builder* builder, const lam_value* value) {
  switch (value->kind) {
    case LAM_VALUE_BOOL: return lam_builder_add_bool(builder, (lam_bool)value->integer);
    case LAM_VALUE_INT: return lam_builder_add_int(builder, value->integer);
    case LAM_VALUE_UINT: return lam_builder_add_uint(builder, (uint64_t)value->integer);
    case LAM_VALUE_BIG_INT: return lam_builder_add_big_int(builder, value->real);
    case LAM_VALUE_FLOAT: return lam_builder_add_float(builder, value->real);
    case LAM_VALUE_COMPLEX: return lam_builder_add_complex(builder, value->real, value->imaginary);
    default: return lam_builder_add_missing(builder);
  }
}

static void add_count(Recorder* recorder, int64_t count) {
  recorder->count += count;
  if (recorder->count - recorder->weighed < RUN_LENGTH) return;
  scratch_weigh(recorder->scratch, (recorder->count - recorder->weighed) * sizeof(double));
  recorder->weighed = recorder->count;
}

static void add_text(Recorder* recorder, VALUE text) {
  lam_builder* builder = recorder->builder;
  if (!SYMBOL_P(text)) add_count(recorder, RSTRING_LEN(text) / 8);
  if (!SYMBOL_P(text) && is_binary(text)) {
    check(lam_builder_add_bytes(builder, RSTRING_PTR(text), RSTRING_LEN(text)));
    return;
  }
  text = to_utf8(text);
  check(lam_builder_add_string(builder, RSTRING_PTR(text), RSTRING_LEN(text)));
}

static void add(Recorder* recorder, VALUE value);

/* Adds the floats or the small integers from `start` on, and returns how many. */
static long add_run(Recorder* recorder, VALUE list, long start) {
  const VALUE* items = RARRAY_CONST_PTR(list) + start;
  const long left = RARRAY_LEN(list) - start;
  const long most = left < RUN_LENGTH ? left : RUN_LENGTH;
  long count = 0;
  if (FIXNUM_P(items[0])) {
    for (; count < most && FIXNUM_P(items[count]); ++count) {
      recorder->run.integers[count] = FIX2LONG(items[count]);
    }
    check(lam_builder_add_ints(recorder->builder, recorder->run.integers, count));
  } else if (RB_FLOAT_TYPE_P(items[0])) {
    for (; count < most && RB_FLOAT_TYPE_P(items[count]); ++count) {
      recorder->run.floats[count] = RFLOAT_VALUE(items[count]);
    }
    check(lam_builder_add_floats(recorder->builder, recorder->run.floats, count));
  }
  add_count(recorder, count);
  recorder->is_untyped |= count > 0;
  return count;
}

/* Converting an item may run Ruby code that changes the list, so its length is read each time. */
static void add_items(Recorder* recorder, VALUE list, bool in_runs) {
  for (long i = 0; i < RARRAY_LEN(list);) {
    const long taken = in_runs ? add_run(recorder, list, i) : 0;
    if (taken == 0) add(recorder, RARRAY_AREF(list, i));
    i += taken > 0 ? taken : 1;
  }
  check(lam_builder_end(recorder->builder));
  RB_GC_GUARD(list);
}

static int add_field(VALUE name, VALUE value, VALUE context) {
  Recorder* recorder = (Recorder*)context;
  if (!RB_TYPE_P(name, T_STRING) && !SYMBOL_P(name)) {
    rb_raise(rb_eTypeError, "the name of a field is a String or a Symbol, not %" PRIsVALUE,
             rb_obj_class(name));
  }
  name = to_utf8(name);
  check(lam_builder_field(recorder->builder, RSTRING_PTR(name), RSTRING_LEN(name)));
  add(recorder, value);
  return ST_CONTINUE;
}

static void add_array(Recorder* recorder, VALUE object) {
  const lam_array* array = array_in(object);
  add_count(recorder, (int64_t)footprint(array) / 8);
  check(lam_builder_add_array(recorder->builder, array));
  if (recorder->dtype == NULL) {
    recorder->dtype = scratch_type(recorder->scratch, wrap_type(lam_array_dtype(array)));
  }
  recorder->is_untyped |= !lam_type_equal(recorder->dtype, lam_array_dtype(array));
  RB_GC_GUARD(object);
}

static void add_object(Recorder* recorder, VALUE value) {
  lam_value number;
  if (read_number(value, &number)) {
    recorder->is_untyped = true;
    check(add_number(recorder->builder, &number));
  } else if (RTEST(rb_obj_is_kind_of(value, rb_const_get(array_class, rb_intern("T"))))) {
    recorder->is_untyped = true;
    const VALUE items = rb_Array(rb_ivar_get(value, rb_intern("@data")));
    check(lam_builder_begin_tuple(recorder->builder));
    add_items(recorder, items, false);
  } else if (rb_memory_view_available_p(value)) {
    add_array(recorder, import_memory_view(array_class, value));
  } else {
    add(recorder, rb_funcall(native_module, rb_intern("to_builtin"), 1, value));
  }
}

static void add(Recorder* recorder, VALUE value) {
  /* A small value that mentions one list many times can stand for an endless one. */
  if (++recorder->steps % 4096 == 0) rb_thread_check_ints();
  add_count(recorder, 1);
  if (RB_TYPE_P(value, T_ARRAY)) {
    check(lam_builder_begin_list(recorder->builder));
    add_items(recorder, value, true);
  } else if (RB_TYPE_P(value, T_STRING) || SYMBOL_P(value)) {
    recorder->is_untyped = true;
    add_text(recorder, value);
  } else if (RB_TYPE_P(value, T_HASH)) {
    recorder->is_untyped = true;
    check(lam_builder_begin_record(recorder->builder));
    rb_hash_foreach(value, add_field, (VALUE)recorder);
    check(lam_builder_end(recorder->builder));
  } else if (is_array(value)) {
    add_array(recorder, value);
  } else {
    add_object(recorder, value);
  }
}

static void record(Recorder* recorder, Scratch* scratch, VALUE value) {
  lam_builder** builder = scratch_builder(scratch);
  check(lam_builder_new(builder));
  /* Member by member, since zeroing the run would cost more than a small value does. */
  recorder->scratch = scratch;
  recorder->builder = *builder;
  recorder->count = 0;
  recorder->weighed = 0;
  recorder->steps = 0;
  recorder->dtype = NULL;
  recorder->is_untyped = false;
  add(recorder, value);
}

const lam_builder* record_value(Scratch* scratch, VALUE value, bool* is_long) {
  Recorder recorder;
  record(&recorder, scratch, value);
  *is_long |= recorder.count >= LONG_WORK;
  return recorder.builder;
}

static lam_error* finish_step(void* const* a) { return lam_builder_finish(a[0], a[1], a[2]); }

static VALUE build(VALUE module, VALUE value, VALUE type, VALUE dtype) {
  Scratch scratch = {0};
  lam_build_options options = {.struct_size = sizeof options};
  options.type = scratch_optional_type(&scratch, type);
  options.dtype = scratch_optional_type(&scratch, dtype);
  Recorder recorder;
  record(&recorder, &scratch, value);
  if (NIL_P(type) && NIL_P(dtype) && !recorder.is_untyped) options.dtype = recorder.dtype;
  const VALUE result = new_array(array_class);
  RUN(recorder.count >= LONG_WORK, finish_step, recorder.builder, &options,
      &fields_of(result)->array);
  count_bytes(fields_of(result));
  scratch_end(&scratch);
  return result;
}

VALUE to_array(VALUE object) {
  if (is_array(object)) return object;
  if (rb_memory_view_available_p(object)) return import_memory_view(array_class, object);
  return build(Qnil, object, Qnil, Qnil);
}

static VALUE convert(VALUE module, VALUE object) { return to_array(object); }

void init_recording(void) {
  rb_define_singleton_method(native_module, "build", build, 3);
  rb_define_singleton_method(native_module, "to_array", convert, 1);
}
