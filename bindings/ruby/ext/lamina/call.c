/* Calling a function, or evaluating text: Ruby's arguments in, and arrays out. */
#include <math.h>
#include <string.h>

#include "binding.h"

/* It needs ruby.h. */
#include <ruby/memory_view.h>

enum { WORK_DIMS = 4 };

typedef struct {
  const Callee* callee;
  Scratch scratch;
  bool defers;             /* the values are for lam_expr_call */
  const VALUE* positional; /* the `count` arguments as they were given */
  VALUE keywords;          /* the others: a Hash, an Array of their values, or nil */
  const lam_device* gpu;   /* of the arguments, once it has been sought and found */
  lam_value* values;
  lam_named* named;
  int count;
  int named_count;
  VALUE first;   /* the first array among the operands, or false */
  VALUE outputs; /* an Array of the arrays that are written to, or false */
  VALUE cls;     /* of the results, or false */
  /* What tells whether the call is long. */
  bool is_long;
  double extents[WORK_DIMS]; /* after broadcasting, from the right; the last has the rest */
  double factor;             /* of the numbers, which may be extents too */
} Call;

static bool accepts(const lam_parameter* parameter, int64_t kind) {
  return (parameter->accepts >> kind & 1) != 0;
}

/* ---- Estimating the work ---- */

static void weigh_array(Call* call, VALUE object) {
  call->is_long |= is_large(object);
  int32_t ndim = 0;
  const int64_t* shape = shape_in(object, &ndim);
  for (int32_t i = 0; i < ndim && i < WORK_DIMS; ++i) {
    const int64_t extent = i + 1 < WORK_DIMS ? shape[ndim - 1 - i] : element_count(ndim - i, shape);
    if ((double)extent > call->extents[i]) call->extents[i] = (double)extent;
  }
}

static void weigh_number(Call* call, double number) {
  if (fabs(number) > 1) call->factor *= fabs(number);
}

static bool is_long(const Call* call) {
  const Callee* callee = call->callee;
  const double elements = call->extents[0] * call->extents[1] * call->extents[2] * call->extents[3];
  if (callee->is_elementwise || callee->is_reduction) return call->is_long || elements >= LONG_WORK;
  if (callee->is_view) {
    const lam_array* array = call->first ? fields_of(call->first)->array : NULL;
    return call->is_long && (lam_array_flags(array) & LAM_ARRAY_C_CONTIGUOUS) == 0;
  }
  /* Sorting and linear algebra take many steps for each element. */
  return call->is_long || elements * 16 >= LONG_WORK || elements * call->factor >= LONG_WORK;
}

/* ---- Arguments ---- */

static void note_output(Call* call, VALUE object) {
  if (!is_array(object)) {
    rb_raise(rb_eTypeError, "%s: an output must be an XND, not %" PRIsVALUE,
             lam_function_name(call->callee->function), rb_obj_class(object));
  }
  rb_check_frozen(object);
  if (!call->outputs) call->outputs = rb_ary_new();
  rb_ary_push(call->outputs, object);
}

static const lam_array* operand(Call* call, VALUE object) {
  const lam_array* array = array_in(object);
  if (call->defers) note_reader(object);
  if (!call->first) call->first = object;
  weigh_array(call, object);
  return array;
}

static const lam_device* gpu_of(Call* call) {
  if (call->gpu == NULL)
    call->gpu = gpu_among(rb_ary_new_from_values(call->count, call->positional));
  if (call->gpu == NULL && !NIL_P(call->keywords)) {
    const bool is_hash = RB_TYPE_P(call->keywords, T_HASH);
    call->gpu =
        gpu_among(is_hash ? rb_funcall(call->keywords, rb_intern("values"), 0) : call->keywords);
  }
  return call->gpu;
}

/* A list lies on no device, so it goes where the call's arrays are. Shapes and axes stay. */
static VALUE to_operand(Call* call, VALUE object, const lam_parameter* parameter) {
  const VALUE made = to_array(object);
  const bool stays = made == object || accepts(parameter, LAM_VALUE_INTS) ||
                     lam_array_ndim(array_in(made)) == 0 || gpu_of(call) == NULL ||
                     rb_memory_view_available_p(object);
  return stays ? made : move_if_possible(made, call->gpu);
}

/* Writes a new reference, for an object that the caller's arguments may not keep alive. */
static void hold_array(Call* call, VALUE object, const lam_parameter* parameter, lam_array** out) {
  if ((parameter->flags & LAM_PARAMETER_OUTPUT) != 0) note_output(call, object);
  const VALUE first = call->first;
  VALUE made = to_operand(call, object, parameter);
  *out = (lam_array*)operand(call, made);
  lam_array_retain(*out);
  if (made != object) call->first = first;
  RB_GC_GUARD(made);
}

static lam_value held_array(Call* call, VALUE object, const lam_parameter* parameter) {
  lam_array** place = scratch_arrays(&call->scratch, 1);
  hold_array(call, object, parameter, place);
  return (lam_value){.kind = LAM_VALUE_ARRAY, .data = *place};
}

static lam_value array_value(Call* call, VALUE object, const lam_parameter* parameter) {
  if ((parameter->flags & LAM_PARAMETER_OUTPUT) != 0) {
    note_output(call, object);
  } else if (call->defers && pending_in(object) != NULL) {
    if (!call->first) call->first = object;
    weigh_array(call, object);
    return (lam_value){.kind = LAM_VALUE_EXPR, .data = fields_of(object)->expr};
  }
  return (lam_value){.kind = LAM_VALUE_ARRAY, .data = operand(call, object)};
}

static bool is_single(VALUE object) {
  int32_t ndim = 0;
  shape_in(object, &ndim);
  return ndim == 0;
}

static bool read_integers(Call* call, VALUE list, lam_value* value) {
  const long count = RARRAY_LEN(list);
  int64_t* integers = scratch_bytes(&call->scratch, count, sizeof *integers);
  for (long i = 0; i < count; ++i) {
    VALUE item = rb_ary_entry(list, i);
    if (is_array(item) && is_single(item)) item = read_value(item);
    if (!RB_INTEGER_TYPE_P(item)) return false;
    integers[i] = NUM2LL(item);
    weigh_number(call, (double)integers[i]);
  }
  *value = (lam_value){.kind = LAM_VALUE_INTS, .data = integers, .size = count};
  return true;
}

static lam_value list_value(Call* call, VALUE list, const lam_parameter* parameter) {
  lam_value value;
  if (accepts(parameter, LAM_VALUE_INTS) && read_integers(call, list, &value)) return value;
  if (!accepts(parameter, LAM_VALUE_ARRAYS)) return held_array(call, list, parameter);
  const long count = RARRAY_LEN(list);
  if (call->gpu == NULL) call->gpu = gpu_among(list);
  lam_array** arrays = scratch_arrays(&call->scratch, count);
  for (long i = 0; i < count; ++i) hold_array(call, rb_ary_entry(list, i), parameter, &arrays[i]);
  weigh_number(call, (double)count);
  return (lam_value){.kind = LAM_VALUE_ARRAYS, .data = arrays, .size = count};
}

static lam_value text_value(Call* call, VALUE text, const lam_parameter* parameter) {
  const bool is_bytes = !SYMBOL_P(text) && is_binary(text);
  if (accepts(parameter, LAM_VALUE_ARRAY) && (is_bytes || !accepts(parameter, LAM_VALUE_TEXT))) {
    return held_array(call, text, parameter);
  }
  lam_value value = {.kind = LAM_VALUE_TEXT};
  value.data = scratch_text(&call->scratch, text, &value.size);
  if (accepts(parameter, LAM_VALUE_FUNCTION)) {
    const lam_function* function = NULL;
    check(lam_table_find(NULL, value.data, value.size, &function));
    return (lam_value){.kind = LAM_VALUE_FUNCTION, .data = function};
  }
  call->is_long |= strcmp(parameter->name, "device") == 0;
  return value;
}

/* By the rules of lam_parameter. The value may borrow from `object`, if that is an array. */
static lam_value convert(Call* call, VALUE object, const lam_parameter* parameter) {
  const bool takes_array = accepts(parameter, LAM_VALUE_ARRAY);
  if (is_array(object)) {
    if (takes_array || !(is_single(object) || accepts(parameter, LAM_VALUE_INTS))) {
      return array_value(call, object, parameter);
    }
    object = read_value(object);
  }
  lam_value value;
  if (read_number(object, &value)) {
    weigh_number(call, value.real + (double)value.integer);
    const bool as_it_is = NIL_P(object) || accepts(parameter, value.kind) || !takes_array;
    return as_it_is ? value : held_array(call, object, parameter);
  }
  if (RB_TYPE_P(object, T_STRING) || SYMBOL_P(object)) return text_value(call, object, parameter);
  if (RB_TYPE_P(object, T_ARRAY)) return list_value(call, object, parameter);
  if (is_type(object)) {
    return (lam_value){.kind = LAM_VALUE_TYPE, .data = scratch_type(&call->scratch, object)};
  }
  if (function_in(object) != NULL) {
    return (lam_value){.kind = LAM_VALUE_FUNCTION, .data = function_in(object)};
  }
  return held_array(call, object, parameter);
}

NORETURN(static void refuse(const Call* call, VALUE reason));
static void refuse(const Call* call, VALUE reason) {
  const VALUE name = rb_utf8_str_new_cstr(lam_function_name(call->callee->function));
  rb_raise(rb_eArgError, "%" PRIsVALUE ": %" PRIsVALUE, name, reason);
}

static int add_keyword(VALUE name, VALUE object, VALUE context) {
  Call* call = (Call*)context;
  const Callee* callee = call->callee;
  for (int i = 0; i < callee->parameter_count; ++i) {
    const lam_parameter* parameter = callee->parameters[i].info;
    if (callee->parameters[i].symbol != name || (parameter->flags & LAM_PARAMETER_KEYWORD) == 0) {
      continue;
    }
    if (i < call->count && i < callee->positional_count) {
      refuse(call, rb_sprintf("%s is given twice", parameter->name));
    }
    const lam_value value = convert(call, object, parameter);
    call->named[call->named_count++] = (lam_named){parameter->name, strlen(parameter->name), value};
    return ST_CONTINUE;
  }
  if (name != ID2SYM(rb_intern("cls"))) {
    refuse(call, rb_sprintf("unknown keyword: %+" PRIsVALUE, name));
  }
  if (NIL_P(object)) return ST_CONTINUE;
  if (!RB_TYPE_P(object, T_CLASS) || rb_class_inherited_p(object, array_class) != Qtrue) {
    rb_raise(rb_eTypeError, "cls must be XND or a subclass, not %+" PRIsVALUE, object);
  }
  call->cls = object;
  return ST_CONTINUE;
}

static void check_count(const Call* call, VALUE keywords) {
  const Callee* callee = call->callee;
  if (call->count > callee->positional_count && !callee->repeats) {
    refuse(call, rb_sprintf("wrong number of arguments (given %d, expected at most %d)",
                            call->count, callee->positional_count));
  }
  for (int i = call->count; i < callee->required_count; ++i) {
    if (NIL_P(keywords) ||
        rb_hash_lookup2(keywords, callee->parameters[i].symbol, Qundef) == Qundef) {
      refuse(call, rb_sprintf("missing argument: %s", callee->parameters[i].info->name));
    }
  }
}

/* ---- Results ---- */

typedef struct {
  void* handles; /* of arrays, or if the call defers of expressions */
  int64_t capacity;
  int64_t count;
} Results;

static lam_error* call_step(void* const* a) {
  const Call* call = a[0];
  Results* results = a[1];
  if (call->defers) {
    return lam_expr_call(call->callee->function, call->values, call->count, call->named,
                         call->named_count, results->handles, results->capacity, &results->count);
  }
  return lam_function_call(call->callee->function, call->values, call->count, call->named,
                           call->named_count, results->handles, results->capacity, &results->count);
}

static lam_error* run_call(const Call* call, Results* results) {
  /* As a rule, a deferred element-wise call only makes a node. */
  const bool computes = !call->defers || !call->callee->is_elementwise || call->outputs;
  return run_step(computes && is_long(call), call_step, ARGUMENTS(call, results));
}

static bool is_view(const Call* call, const lam_array* result) {
  if (!call->callee->is_view || !call->first) return false;
  const lam_array* source = fields_of(call->first)->array;
  return result == NULL || source == NULL || (lam_array_flags(result) & LAM_ARRAY_READONLY) != 0 ||
         lam_array_may_overlap(result, source);
}

/* Gives the output that a result went into, or else the new object. */
static VALUE finish_result(const Call* call, VALUE object) {
  ArrayObject* fields = fields_of(object);
  const lam_array* array = call->defers ? lam_expr_array(fields->expr) : fields->array;
  VALUE result = object;
  for (long i = 0; call->outputs && i < RARRAY_LEN(call->outputs); ++i) {
    const VALUE output = RARRAY_AREF(call->outputs, i);
    if (fields_of(output)->array == array) result = output;
  }
  if (result != object) {
    mark_as_view(object, result);
  } else if (is_view(call, array)) {
    mark_as_view(object, call->first);
  } else if (!call->defers) {
    count_bytes(fields);
  }
  if (call->defers) {
    adopt_expression(object, is_long(call));
    /* It would end a pass anyway, and waiting would keep operands far larger than itself. */
    if (call->callee->is_reduction) array_in(object);
  }
  return result;
}

static VALUE one_result(const Call* call) {
  const VALUE object = new_array(call->cls);
  ArrayObject* fields = fields_of(object);
  Results results = {call->defers ? (void*)&fields->expr : (void*)&fields->array, 1, 0};
  check(run_call(call, &results));
  return results.count == 0 ? Qnil : finish_result(call, object);
}

static VALUE several_results(Call* call) {
  Results results = {NULL, 0, LAM_MAX_OPERANDS};
  for (;;) {
    results.capacity = results.count;
    results.handles = call->defers ? (void*)scratch_exprs(&call->scratch, results.capacity)
                                   : (void*)scratch_arrays(&call->scratch, results.capacity);
    lam_error* error = run_call(call, &results);
    if (results.count <= results.capacity) {
      check(error);
      break;
    }
    lam_error_release(error);
  }
  const VALUE list = rb_ary_new_capa(results.count);
  for (int64_t i = 0; i < results.count; ++i) {
    const VALUE object = new_array(call->cls);
    ArrayObject* fields = fields_of(object);
    if (call->defers) {
      fields->expr = ((lam_expr**)results.handles)[i];
      lam_expr_retain(fields->expr);
    } else {
      fields->array = ((lam_array**)results.handles)[i];
      lam_array_retain(fields->array);
    }
    rb_ary_push(list, finish_result(call, object));
  }
  return call->callee->output_count < 0 || results.count > 1 ? list : rb_ary_entry(list, 0);
}

VALUE call_function(const Callee* callee, int argc, const VALUE* argv, VALUE keywords) {
  Call call = {.callee = callee,
               .defers = is_fusing(),
               .positional = argv,
               .keywords = keywords,
               .count = argc,
               .extents = {1, 1, 1, 1},
               .factor = 1};
  check_count(&call, keywords);
  lam_value few[3];
  call.values = argc <= 3 ? few : scratch_bytes(&call.scratch, argc, sizeof(lam_value));
  for (int i = 0; i < argc; ++i) {
    const int position = i < callee->positional_count ? i : callee->positional_count - 1;
    call.values[i] = convert(&call, argv[i], callee->parameters[position].info);
  }
  if (!NIL_P(keywords)) {
    /* Ruby hands a C method a Hash of its own, which keeps the values alive. */
    call.named = ALLOCA_N(lam_named, callee->parameter_count + 1);
    rb_hash_foreach(keywords, add_keyword, (VALUE)&call);
  }
  if (!call.cls) call.cls = call.first ? rb_obj_class(call.first) : array_class;
  for (long i = 0; call.outputs && i < RARRAY_LEN(call.outputs); ++i) {
    const VALUE output = RARRAY_AREF(call.outputs, i);
    before_write(output, array_in(output));
  }
  const VALUE result = callee->output_count == 1 ? one_result(&call) : several_results(&call);
  scratch_end(&call.scratch);
  RB_GC_GUARD(keywords);
  return result;
}

/* ---- Expression text ---- */

static lam_error* evaluate_step(void* const* a) {
  const Call* call = a[0];
  return lam_eval(a[1], *(size_t*)a[2], call->named, call->named_count, NULL, a[3]);
}

static VALUE evaluate_text(VALUE module, VALUE text, VALUE names, VALUE values) {
  static const lam_parameter anything = {
      .name = "",
      .accepts = ~(1U << LAM_VALUE_INTS | 1U << LAM_VALUE_ARRAYS | 1U << LAM_VALUE_FUNCTION)};
  Check_Type(names, T_ARRAY);
  Check_Type(values, T_ARRAY);
  Call call = {.keywords = values, .named_count = RARRAY_LENINT(names)};
  size_t size = 0;
  const char* source = scratch_text(&call.scratch, text, &size);
  call.named = scratch_bytes(&call.scratch, call.named_count, sizeof(lam_named));
  for (int i = 0; i < call.named_count; ++i) {
    lam_named* named = &call.named[i];
    named->name = scratch_text(&call.scratch, rb_ary_entry(names, i), &named->name_size);
    named->value = convert(&call, rb_ary_entry(values, i), &anything);
  }
  const VALUE result = new_array(array_class);
  RUN(true, evaluate_step, &call, source, &size, &fields_of(result)->array);
  count_bytes(fields_of(result));
  scratch_end(&call.scratch);
  return result;
}

void init_calling(void) {
  rb_define_singleton_method(native_module, "evaluate_text", evaluate_text, 3);
}
