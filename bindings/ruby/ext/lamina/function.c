/* The class Lamina::Function, and the methods that stand for the default table's functions. */
#include <string.h>

#include "binding.h"

static VALUE function_class;
static st_table* objects; /* lam_function* to its one Function, which lives for ever */
/* The ID of a method to its Callee. */
static st_table* module_methods;
static st_table* array_methods;

static const rb_data_type_t function_kind = {.wrap_struct_name = "Lamina::Function",
                                             .flags = RUBY_TYPED_WB_PROTECTED};

static const Callee* callee_in(VALUE object) { return rb_check_typeddata(object, &function_kind); }

const lam_function* function_in(VALUE object) {
  return rb_typeddata_is_kind_of(object, &function_kind) ? callee_in(object)->function : NULL;
}

static void describe(Callee* callee, const lam_function* function) {
  callee->function = function;
  callee->output_count = lam_function_output_count(function);
  callee->is_elementwise = (lam_function_flags(function) & LAM_FUNCTION_ELEMENTWISE) != 0;
  callee->is_reduction = (lam_function_flags(function) & LAM_FUNCTION_REDUCTION) != 0;
  callee->is_view = strcmp(lam_function_family(function), "views") == 0;
  callee->parameter_count = (int)lam_function_parameter_count(function);
  for (int i = 0; i < callee->parameter_count; ++i) {
    const lam_parameter* parameter = lam_function_parameter(function, i);
    callee->parameters[i].info = parameter;
    callee->parameters[i].symbol = ID2SYM(rb_intern(parameter->name));
    rb_gc_register_mark_object(callee->parameters[i].symbol);
    if ((parameter->flags & (LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_REPEATED)) == 0) continue;
    ++callee->positional_count;
    callee->repeats = (parameter->flags & LAM_PARAMETER_REPEATED) != 0;
    if (parameter->default_value == NULL && !callee->repeats) callee->required_count = i + 1;
  }
}

static VALUE wrap_function(const lam_function* function) {
  st_data_t known = 0;
  if (st_lookup(objects, (st_data_t)function, &known)) return (VALUE)known;
  const size_t count = lam_function_parameter_count(function);
  const size_t size = sizeof(Callee) + count * sizeof(((Callee*)NULL)->parameters[0]);
  const VALUE object = rb_data_typed_object_zalloc(function_class, size, &function_kind);
  rb_gc_register_mark_object(object);
  describe(RTYPEDDATA_DATA(object), function);
  st_insert(objects, (st_data_t)function, (st_data_t)object);
  return rb_obj_freeze(object);
}

VALUE functions_of(const lam_table* table) {
  const VALUE list = rb_ary_new();
  for (int64_t i = 0; i < lam_table_function_count(table); ++i) {
    rb_ary_push(list, wrap_function(lam_table_function(table, i)));
  }
  return list;
}

static VALUE functions(VALUE module) { return functions_of(NULL); }

static VALUE find(VALUE module, VALUE name) {
  const lam_function* function = NULL;
  name = to_utf8(name);
  check(lam_table_find(NULL, RSTRING_PTR(name), RSTRING_LEN(name), &function));
  return wrap_function(function);
}

/* ---- Describing ---- */

static VALUE text_by(VALUE self, const char* (*get)(const lam_function*)) {
  const char* text = get(callee_in(self)->function);
  return rb_utf8_str_new_cstr(text != NULL ? text : "");
}

static VALUE name(VALUE self) { return text_by(self, lam_function_name); }
static VALUE description(VALUE self) { return text_by(self, lam_function_description); }
static VALUE family(VALUE self) { return text_by(self, lam_function_family); }

static VALUE texts_by(VALUE self, const char* (*get)(const lam_function*, int64_t)) {
  const lam_function* function = callee_in(self)->function;
  const VALUE list = rb_ary_new();
  for (const char* text; (text = get(function, RARRAY_LEN(list))) != NULL;) {
    rb_ary_push(list, rb_utf8_str_new_cstr(text));
  }
  return list;
}

static VALUE kernels(VALUE self) { return texts_by(self, lam_function_kernel); }
static VALUE devices(VALUE self) { return texts_by(self, lam_function_device); }

/* A default value or an identity. */
static VALUE to_ruby(const lam_value* value) {
  switch (value != NULL ? value->kind : LAM_VALUE_NONE) {
    case LAM_VALUE_BOOL: return value->integer ? Qtrue : Qfalse;
    case LAM_VALUE_INT: return LL2NUM(value->integer);
    case LAM_VALUE_UINT: return ULL2NUM((uint64_t)value->integer);
    case LAM_VALUE_BIG_INT:
    case LAM_VALUE_FLOAT: return DBL2NUM(value->real);
    case LAM_VALUE_COMPLEX: return rb_complex_raw(DBL2NUM(value->real), DBL2NUM(value->imaginary));
    case LAM_VALUE_TEXT: return rb_utf8_str_new(value->data, (long)value->size);
    default: return Qnil;
  }
}

static VALUE identity(VALUE self) {
  return to_ruby(lam_function_identity(callee_in(self)->function));
}

/* For each parameter its name, flags, the kinds that it accepts, and a list of its default. */
static VALUE parameters(VALUE module, VALUE function) {
  const Callee* callee = callee_in(function);
  const VALUE list = rb_ary_new();
  for (int i = 0; i < callee->parameter_count; ++i) {
    const lam_parameter* info = callee->parameters[i].info;
    const VALUE given = to_ruby(info->default_value);
    rb_ary_push(list,
                rb_ary_new_from_args(4, callee->parameters[i].symbol, UINT2NUM(info->flags),
                                     UINT2NUM(info->accepts),
                                     rb_ary_new_from_values(info->default_value != NULL, &given)));
  }
  return list;
}

static VALUE output_count(VALUE module, VALUE function) {
  return LL2NUM(callee_in(function)->output_count);
}

/* ---- Calling ---- */

static VALUE take_keywords(int* argc, const VALUE* argv) {
  if (*argc == 0 || !RB_TYPE_P(argv[*argc - 1], T_HASH) || !rb_keyword_given_p()) return Qnil;
  return argv[--*argc];
}

static VALUE call(int argc, VALUE* argv, VALUE self) {
  const VALUE keywords = take_keywords(&argc, argv);
  return call_function(callee_in(self), argc, argv, keywords);
}

/* C has no closures, so all these methods share one body, which asks for the name that it was
 * defined under. */
static const Callee* this_callee(st_table* methods) {
  st_data_t callee = 0;
  if (!st_lookup(methods, (st_data_t)rb_frame_this_func(), &callee)) {
    rb_raise(rb_eNotImpError, "no function of Lamina stands behind this method");
  }
  return (const Callee*)callee;
}

static VALUE module_method(int argc, VALUE* argv, VALUE self) {
  const VALUE keywords = take_keywords(&argc, argv);
  return call_function(this_callee(module_methods), argc, argv, keywords);
}

static VALUE array_method(int argc, VALUE* argv, VALUE self) {
  /* With a block, `sum`, `sort` and their like are Enumerable's. */
  if (rb_block_given_p() && rb_method_boundp(rb_mEnumerable, rb_frame_this_func(), 1)) {
    return rb_call_super_kw(argc, argv, RB_PASS_CALLED_KEYWORDS);
  }
  const VALUE keywords = take_keywords(&argc, argv);
  VALUE buffer = 0;
  VALUE* all = ALLOCV_N(VALUE, buffer, argc + 1);
  all[0] = self;
  MEMCPY(all + 1, argv, VALUE, argc);
  const VALUE result = call_function(this_callee(array_methods), argc + 1, all, keywords);
  if (buffer) ALLOCV_END(buffer);
  return result;
}

static ID bind_name(st_table* methods, VALUE method, VALUE function) {
  const ID id = rb_to_id(method);
  st_insert(methods, (st_data_t)id, (st_data_t)callee_in(function));
  return id;
}

static VALUE define_on_module(VALUE self, VALUE module, VALUE function) {
  const ID id = bind_name(module_methods, name(function), function);
  rb_define_method_id(rb_singleton_class(module), id, module_method, -1);
  return Qnil;
}

static VALUE define_on_arrays(VALUE self, VALUE method, VALUE function) {
  rb_define_method_id(array_class, bind_name(array_methods, method, function), array_method, -1);
  return Qnil;
}

/* ---- Adding ---- */

static lam_error* plugin_step(void* const* a) { return lam_table_load_plugin(NULL, a[0]); }
static lam_error* kernel_step(void* const* a) { return lam_table_add_kernel(NULL, a[0]); }

static VALUE load_plugin(VALUE module, VALUE path) {
  Scratch scratch = {0};
  check(run_once(true, plugin_step, ARGUMENTS(scratch_c_string(&scratch, path))));
  scratch_end(&scratch);
  return Qnil;
}

static VALUE add_kernel(VALUE module, VALUE function, VALUE signature, VALUE form, VALUE address) {
  Scratch scratch = {0};
  lam_kernel kernel = {.struct_size = sizeof kernel};
  kernel.name = scratch_c_string(&scratch, function);
  kernel.signature = scratch_c_string(&scratch, signature);
  const uintptr_t code = NUM2SIZET(address);
  if (form == ID2SYM(rb_intern("element"))) kernel.element = (lam_element_loop)code;
  if (form == ID2SYM(rb_intern("core"))) kernel.core = (lam_core_loop)code;
  if (form == ID2SYM(rb_intern("general"))) kernel.general = (lam_general_kernel)code;
  RUN(true, kernel_step, &kernel);
  scratch_end(&scratch);
  return Qnil;
}

void init_functions(void) {
  objects = st_init_numtable();
  module_methods = st_init_numtable();
  array_methods = st_init_numtable();
  function_class = rb_define_class_under(lamina_module, "Function", rb_cObject);
  rb_global_variable(&function_class);
  rb_undef_alloc_func(function_class);
  rb_define_method(function_class, "call", call, -1);
  rb_define_method(function_class, "name", name, 0);
  rb_define_method(function_class, "description", description, 0);
  rb_define_method(function_class, "family", family, 0);
  rb_define_method(function_class, "kernels", kernels, 0);
  rb_define_method(function_class, "devices", devices, 0);
  rb_define_method(function_class, "identity", identity, 0);
  rb_define_singleton_method(lamina_module, "functions", functions, 0);
  rb_define_singleton_method(lamina_module, "function", find, 1);
  rb_define_singleton_method(native_module, "parameters", parameters, 1);
  rb_define_singleton_method(native_module, "output_count", output_count, 1);
  rb_define_singleton_method(native_module, "define_on_module", define_on_module, 2);
  rb_define_singleton_method(native_module, "define_on_arrays", define_on_arrays, 2);
  rb_define_singleton_method(native_module, "load_plugin", load_plugin, 1);
  rb_define_singleton_method(native_module, "add_kernel", add_kernel, 4);
}
